//! What the 32 lanes of a warp do together.

use crate::builtins;

/// The thread's lane: its number in the block, with x fastest, modulo 32.
pub fn lane_id() -> usize {
    builtins::lane_id() as usize
}

/// Some lanes of the caller's warp, the caller among them.
///
/// An operation waits until each of those lanes makes the same call, or has returned. Reading from
/// a lane that has returned, or is not in the set, gives an unspecified number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warp(u32);

impl Warp {
    /// The lanes of a warp, on every target.
    pub const LANES: usize = 32;

    /// All the lanes.
    pub const FULL: Self = Self(u32::MAX);

    /// The lanes whose bits are set.
    pub const fn of_mask(mask: u32) -> Self {
        Self(mask)
    }

    /// Some lanes that happen to be making this call together.
    pub fn active() -> Self {
        Self(builtins::active())
    }

    /// A bit for each lane.
    pub const fn mask(self) -> u32 {
        self.0
    }

    /// Waits for the lanes. What they wrote before is then visible to all of them.
    pub fn sync(self) {
        builtins::sync(self.0);
    }

    /// A bit for each lane whose `predicate` is true.
    pub fn ballot(self, predicate: bool) -> u32 {
        builtins::ballot(self.0, predicate)
    }

    /// Whether any lane's `predicate` is true.
    pub fn any(self, predicate: bool) -> bool {
        self.ballot(predicate) != 0
    }

    /// Whether every lane's `predicate` is true.
    pub fn all(self, predicate: bool) -> bool {
        self.ballot(!predicate) == 0
    }

    /// The lanes that have the same `value` as the caller.
    pub fn matching(self, value: u32) -> Self {
        Self(builtins::matching(self.0, value))
    }

    /// The wrapping sum of the lanes' values.
    pub fn sum(self, value: u32) -> u32 {
        builtins::sum(self.0, value)
    }

    /// The least of the lanes' values.
    pub fn min(self, value: u32) -> u32 {
        builtins::minimum(self.0, value)
    }

    /// The greatest of the lanes' values.
    pub fn max(self, value: u32) -> u32 {
        builtins::maximum(self.0, value)
    }

    /// The value of `lane`, modulo 32.
    pub fn shuffle<T: Shuffle>(self, value: T, lane: usize) -> T {
        value.exchange(|word| builtins::shuffle(self.0, word, lane as u32, 32))
    }

    /// The value of the lane `delta` below the caller, or the caller's own if there is none.
    pub fn shuffle_up<T: Shuffle>(self, value: T, delta: usize) -> T {
        value.exchange(|word| builtins::shuffle_up(self.0, word, within_warp(delta), 32))
    }

    /// The value of the lane `delta` above the caller, or the caller's own if there is none.
    pub fn shuffle_down<T: Shuffle>(self, value: T, delta: usize) -> T {
        value.exchange(|word| builtins::shuffle_down(self.0, word, within_warp(delta), 32))
    }

    /// The value of the lane whose number differs from the caller's in these `bits`, or the
    /// caller's own if there is none.
    pub fn shuffle_xor<T: Shuffle>(self, value: T, bits: usize) -> T {
        value.exchange(|word| builtins::shuffle_xor(self.0, word, within_warp(bits), 32))
    }
}

/// The built-ins take a distance modulo 32.
fn within_warp(distance: usize) -> u32 {
    if distance < Warp::LANES { distance as u32 } else { 0 }
}

/// A value that lanes can exchange: a number, or an array of them.
pub trait Shuffle: Copy {
    /// Passes each 32-bit word of the value through `exchange`, in the same order in every lane.
    fn exchange(self, exchange: impl Fn(u32) -> u32 + Copy) -> Self;
}

macro_rules! shuffles {
    ($($ty:ty),* => |$value:ident, $exchange:ident| $body:expr) => {$(
        impl Shuffle for $ty {
            #[allow(clippy::unnecessary_cast, reason = "it is needed for the other types")]
            fn exchange(self, $exchange: impl Fn(u32) -> u32 + Copy) -> Self {
                let $value = self;
                $body
            }
        }
    )*};
}

shuffles!(u8, i8, u16, i16, u32, i32 => |value, exchange| exchange(value as u32) as Self);
shuffles!(u64, i64, usize, isize => |value, exchange| {
    let [low, high] = [exchange(value as u32), exchange((value as u64 >> 32) as u32)];
    ((high as u64) << 32 | low as u64) as Self
});
shuffles!(f32, f64 => |value, exchange| Self::from_bits(value.to_bits().exchange(exchange)));

impl<T: Shuffle, const N: usize> Shuffle for [T; N] {
    fn exchange(mut self, exchange: impl Fn(u32) -> u32 + Copy) -> Self {
        for element in &mut self {
            *element = element.exchange(exchange);
        }
        self
    }
}
