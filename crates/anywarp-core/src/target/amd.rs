//! AMD's GPUs.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AmdTarget {
    /// `0x90a` for `gfx90a`.
    pub gfx: u32,
}

impl AmdTarget {
    pub fn all() -> impl Iterator<Item = Self> {
        [0x90a, 0x942, 0x1100, 0x1201].into_iter().map(|gfx| Self { gfx })
    }

    /// The target for a GPU with this `gcnArchName`. The error says why there is none.
    pub fn for_device(name: &str) -> Result<Self, String> {
        let processor = name.split(':').next().unwrap_or(name);
        Self::parse(processor).ok_or_else(|| format!("anywarp cannot compile for {name}"))
    }

    pub fn runs(self, code: Self) -> bool {
        self == code
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::all().find(|target| target.to_string() == name)
    }
}

impl fmt::Display for AmdTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gfx{:x}", self.gfx)
    }
}
