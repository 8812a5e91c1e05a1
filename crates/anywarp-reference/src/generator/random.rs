//! A source of choices. It is SplitMix64, written out so that no upgrade changes what a seed means.

use std::cell::Cell;

pub struct Random(Cell<u64>);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Cell::new(seed))
    }

    pub fn bits(&self) -> u64 {
        self.0.set(self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let mut mixed = self.0.get();
        mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// 0 if `limit` is.
    pub fn below(&self, limit: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(limit)) >> 32) as u32
    }

    /// Both ends are included.
    pub fn between(&self, low: u32, high: u32) -> u32 {
        low + self.below(high - low + 1)
    }

    pub fn percent(&self, chance: u32) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone, const N: usize>(&self, choices: [T; N]) -> T {
        const { assert!(N > 0) };
        choices[self.below(N as u32) as usize].clone()
    }

    /// `None` if there are no choices.
    pub fn choose<T>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let choices: Vec<T> = choices.into_iter().collect();
        let index = self.below(choices.len() as u32) as usize;
        choices.into_iter().nth(index)
    }

    /// Words of which some are small, some are floats of modest size and the rest are any bits.
    pub fn bytes(&self, count: u32) -> Vec<u8> {
        let word = || match self.below(4) {
            0 => self.below(40),
            1 => (self.below(4000) as f32 / 7.0 - 200.0).to_bits(),
            _ => self.bits() as u32,
        };
        std::iter::repeat_with(word).flat_map(u32::to_le_bytes).take(count as usize).collect()
    }
}
