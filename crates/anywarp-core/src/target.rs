//! The machines that an image can be compiled for.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Cpu(CpuLevel),
}

/// The discriminant is the number that the built-in `anywarp.target.is` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TargetFamily {
    Cpu = 1,
    Nvidia = 2,
    Amd = 3,
    Metal = 4,
}

/// Matches a family's targets of one version, or all of them if `version` is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TargetTest {
    pub family: TargetFamily,
    pub version: u32,
}

impl Target {
    /// The test that only this target passes. The version of `x86-64-v3` is 3.
    pub fn exact_test(self) -> TargetTest {
        match self {
            Self::Cpu(level) => TargetTest { family: TargetFamily::Cpu, version: level as u32 + 2 },
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu(level) => f.write_str(level.name()),
        }
    }
}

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
