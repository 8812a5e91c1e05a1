//! How a value differs between the lanes of a warp.

use crate::LANES;

/// A warp is cut into equal pieces, and within each the value is `base + stride * position`, in
/// wrapping arithmetic. Each piece has its own base, which is a scalar.
///
/// Pieces describe warps that span rows: in a block 16 threads wide, `x` has two pieces of stride 1
/// and `y` two of stride 0. A pattern need not hold in lanes where the value is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// Lanes per piece: a power of two from [`Pattern::SMALLEST_PIECE`] to the warp.
    pub piece: u32,
    pub stride: i64,
    /// How many low bits of each base are known to be zero.
    pub zero_bits: u32,
    /// Otherwise the pattern is only likely: the value is also kept as a vector, beside a flag that
    /// tells at run time whether the pattern holds.
    pub certain: bool,
}

impl Pattern {
    pub const SMALLEST_PIECE: u32 = 4;
    /// More is never needed, and a low cap makes loops converge quickly.
    pub const MOST_ZERO_BITS: u32 = 16;
    pub const UNIFORM: Self = Self { piece: LANES, stride: 0, zero_bits: 0, certain: true };

    pub fn zero_bits_of(value: i64) -> u32 {
        value.trailing_zeros().min(Self::MOST_ZERO_BITS)
    }

    pub fn first_lanes(self) -> impl Iterator<Item = u32> {
        (0..LANES).step_by(self.piece as usize)
    }

    pub fn piece_count(self) -> usize {
        (LANES / self.piece) as usize
    }

    /// The last lane of a piece minus the first, if that fits.
    pub fn span(self) -> Option<i64> {
        self.stride.checked_mul(i64::from(self.piece) - 1)
    }

    /// The same values, in pieces of at most `piece` lanes.
    pub fn cut(self, piece: u32) -> Self {
        if piece >= self.piece {
            return self;
        }
        let step = Self::zero_bits_of(self.stride.wrapping_mul(piece.into()));
        Self { piece, zero_bits: self.zero_bits.min(step), ..self }
    }

    /// Whether a piece only counts within its base's zero bits, and so carries into no others and
    /// wraps neither as a signed nor as an unsigned integer of `bits` bits.
    pub fn is_confined(self, bits: u32) -> bool {
        self.span().is_some_and(|span| (0..1 << self.zero_bits.min(bits - 1)).contains(&span))
    }

    /// The pattern of `self + other`.
    pub fn plus(self, other: Self) -> Self {
        let (a, b) = (self.cut(other.piece), other.cut(self.piece));
        Self {
            piece: a.piece,
            stride: a.stride.wrapping_add(b.stride),
            zero_bits: a.zero_bits.min(b.zero_bits),
            certain: a.certain && b.certain,
        }
    }

    /// The pattern of `self * factor`.
    pub fn times(self, factor: i64) -> Self {
        let zero_bits = (self.zero_bits + Self::zero_bits_of(factor)).min(Self::MOST_ZERO_BITS);
        Self { stride: self.stride.wrapping_mul(factor), zero_bits, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Patterned(Pattern),
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::Patterned(Pattern::UNIFORM);

    pub fn pattern(self) -> Option<Pattern> {
        match self {
            Self::Patterned(pattern) => Some(pattern),
            Self::Varying => None,
        }
    }

    pub fn certain_pattern(self) -> Option<Pattern> {
        self.pattern().filter(|pattern| pattern.certain)
    }

    pub fn is_uniform(self) -> bool {
        self.certain_pattern().is_some_and(|p| p.piece == LANES && p.stride == 0)
    }

    /// The shape of a value that is one or the other, chosen alike in all lanes.
    pub fn either(self, other: Self) -> Self {
        match (self, other) {
            (Self::Patterned(a), Self::Patterned(b)) if a.stride == b.stride => {
                Self::Patterned(Pattern { stride: a.stride, ..a.plus(b) })
            }
            _ => Self::Varying,
        }
    }
}

impl From<Option<Pattern>> for Shape {
    fn from(pattern: Option<Pattern>) -> Self {
        pattern.map_or(Self::Varying, Self::Patterned)
    }
}
