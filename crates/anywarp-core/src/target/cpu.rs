//! The processors that the CPU back end knows.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// A set of instructions. One level is below another if the other includes it, so levels of different
/// architectures are unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CpuLevel {
    /// The x86-64 psABI's level 2: SSE4.2.
    V2,
    /// AVX2 and FMA.
    V3,
    /// AVX-512 F, BW, CD, DQ and VL.
    V4,
    /// Armv8-A, in code that suits both Linux and macOS.
    Neon,
}

impl CpuLevel {
    pub const X86: [Self; 3] = [Self::V2, Self::V3, Self::V4];
    pub const ALL: [Self; 4] = [Self::V2, Self::V3, Self::V4, Self::Neon];

    /// The target's name. LLVM knows an x86-64 level by it too.
    pub fn name(self) -> &'static str {
        match self {
            Self::V2 => "x86-64-v2",
            Self::V3 => "x86-64-v3",
            Self::V4 => "x86-64-v4",
            Self::Neon => "aarch64",
        }
    }

    /// For the target test.
    pub fn version(self) -> u32 {
        match self {
            Self::V2 => 2,
            Self::V3 => 3,
            Self::V4 => 4,
            Self::Neon => 0xa64,
        }
    }

    pub fn has_fused_multiply_add(self) -> bool {
        self != Self::V2
    }

    /// The highest level that this machine runs, or `None` if it runs none.
    #[cfg(target_arch = "x86_64")]
    pub fn of_host() -> Option<Self> {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        let supported = [
            has!("cmpxchg16b", "popcnt", "sse3", "sse4.1", "sse4.2", "ssse3"),
            has!("avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"),
            has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
        ];
        Self::X86.into_iter().zip(supported).map_while(|(level, has)| has.then_some(level)).last()
    }

    /// The highest level that this machine runs, or `None` if it runs none.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn of_host() -> Option<Self> {
        cfg!(all(target_arch = "aarch64", target_endian = "little")).then_some(Self::Neon)
    }
}

impl PartialOrd for CpuLevel {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let is_comparable = Self::X86.contains(self) == Self::X86.contains(other);
        is_comparable.then(|| self.version().cmp(&other.version()))
    }
}
