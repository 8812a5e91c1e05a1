//! Apple's GPUs.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MetalTarget {
    /// The oldest macOS that loads the code.
    pub macos: u32,
}

impl MetalTarget {
    pub fn all() -> impl Iterator<Item = Self> {
        [14].into_iter().map(|macos| Self { macos })
    }

    /// The value of `__METAL_VERSION__`.
    pub fn language_version(self) -> u32 {
        310
    }

    pub fn runs(self, code: Self) -> bool {
        code.macos <= self.macos
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::all().find(|target| target.to_string() == name)
    }
}

impl fmt::Display for MetalTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("metal")
    }
}
