//! The processors that the CPU back end knows.

use serde::{Deserialize, Serialize};

/// A micro-architecture level of the x86-64 psABI. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum CpuLevel {
    /// SSE4.2.
    V2,
    /// AVX2 and FMA.
    V3,
    /// AVX-512 F, BW, CD, DQ and VL.
    V4,
}

impl CpuLevel {
    pub const ALL: [Self; 3] = [Self::V2, Self::V3, Self::V4];

    /// The name that users and LLVM both know.
    pub fn name(self) -> &'static str {
        match self {
            Self::V2 => "x86-64-v2",
            Self::V3 => "x86-64-v3",
            Self::V4 => "x86-64-v4",
        }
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
        Self::ALL.into_iter().zip(supported).map_while(|(level, has)| has.then_some(level)).last()
    }

    /// The highest level that this machine runs, or `None` if it runs none.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn of_host() -> Option<Self> {
        None
    }
}
