//! PTX's types, and the dotted words of an instruction's name.

use anywarp_llvm::{Context, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float,
    Brain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PtxType {
    pub kind: Kind,
    /// Of one lane.
    pub bits: u32,
    /// 2 for `f16x2` and its kin.
    pub lanes: u32,
}

pub(super) const PREDICATE: PtxType = PtxType { kind: Kind::Predicate, bits: 1, lanes: 1 };
pub(super) const WORD: PtxType = PtxType { kind: Kind::Unsigned, bits: 32, lanes: 1 };
pub(super) const SINGLE: PtxType = PtxType { kind: Kind::Float, bits: 32, lanes: 1 };

impl PtxType {
    pub fn parse(word: &str) -> Option<Self> {
        if word == "pred" {
            return Some(PREDICATE);
        }
        let (word, lanes) = word.strip_suffix("x2").map_or((word, 1), |lane| (lane, 2));
        let (kind, bits) = word.split_at(word.find(|it: char| it.is_ascii_digit())?);
        let bits = bits.parse().ok()?;
        let kind = match (kind, bits) {
            ("b", 8 | 16 | 32 | 64 | 128) => Kind::Bits,
            ("u", 8 | 16 | 32 | 64) => Kind::Unsigned,
            ("s", 8 | 16 | 32 | 64) => Kind::Signed,
            ("f", 16 | 32 | 64) => Kind::Float,
            ("bf", 16) => Kind::Brain,
            _ => return None,
        };
        (lanes == 1 || bits == 16).then_some(Self { kind, bits, lanes })
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::Brain)
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub fn doubled(self) -> Self {
        Self { bits: 2 * self.bits, ..self }
    }

    pub fn lane(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub fn llvm(self, context: &Context) -> Type<'_> {
        let lane = match (self.kind, self.bits) {
            (Kind::Float, 16) => context.f16(),
            (Kind::Float, 32) => context.f32(),
            (Kind::Float, _) => context.f64(),
            (Kind::Brain, _) => context.bf16(),
            _ => context.int(self.bits),
        };
        if self.lanes == 1 { lane } else { lane.vector(self.lanes) }
    }
}

/// The words of an instruction's name. Each modifier must be taken by whoever translates it, so that
/// none is ignored.
pub(super) struct Words<'t> {
    pub opcode: &'t str,
    pub types: Vec<PtxType>,
    modifiers: Vec<&'t str>,
}

impl<'t> Words<'t> {
    pub fn new(name: &'t str) -> Self {
        let mut words = name.split('.');
        let opcode = words.next().unwrap_or_default();
        let types = words.clone().filter_map(PtxType::parse).collect();
        Self { opcode, types, modifiers: words.filter(|it| PtxType::parse(it).is_none()).collect() }
    }

    /// The last, which is that of the sources.
    pub fn ty(&self) -> Option<PtxType> {
        self.types.last().copied()
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_one(&[modifier]).is_some()
    }

    pub fn take_one(&mut self, choices: &[&str]) -> Option<&'t str> {
        let position = self.modifiers.iter().position(|modifier| choices.contains(modifier))?;
        Some(self.modifiers.remove(position))
    }

    pub fn drop_hints(&mut self, is_hint: impl Fn(&str) -> bool) {
        self.modifiers.retain(|modifier| !is_hint(modifier));
    }

    pub fn are_all_taken(&self) -> bool {
        self.modifiers.is_empty()
    }
}
