//! NVIDIA's GPUs.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NvidiaTarget {
    /// 90 for `sm_90`.
    pub sm: u32,
    /// The PTX ISA version, times ten.
    pub ptx: u32,
}

impl NvidiaTarget {
    pub fn all() -> impl Iterator<Item = Self> {
        [(75, 63), (80, 70), (90, 78), (120, 87)].into_iter().map(|(sm, ptx)| Self { sm, ptx })
    }

    /// The best target for a GPU of this compute capability, under a driver that reports this
    /// `cuDriverGetVersion`. The error says why there is none.
    pub fn for_device(sm: u32, driver: u32) -> Result<Self, String> {
        let known = Self::all().filter(|target| target.sm <= sm).last();
        known.ok_or_else(|| format!("sm_{sm} under driver {driver} is older than sm_75"))
    }

    pub fn runs(self, code: Self) -> bool {
        code.sm <= self.sm && code.ptx <= self.ptx
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::all().find(|target| target.to_string() == name)
    }
}

impl fmt::Display for NvidiaTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.sm)
    }
}
