//! Apple's GPUs.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MetalTarget {
    /// The oldest macOS that loads the code.
    pub macos: u32,
}

/// The formats that Apple's tools write for one version of macOS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MetalVersions {
    /// The last number of the metallib container's version, 1.2.N.
    pub container: u16,
    pub air: [u16; 2],
    pub language: [u16; 2],
}

const DEFAULT_MACOS: u32 = 14;

/// Oldest first.
const RELEASES: [(u32, MetalVersions); 3] = [
    (DEFAULT_MACOS, MetalVersions { container: 7, air: [2, 6], language: [3, 1] }),
    (15, MetalVersions { container: 8, air: [2, 7], language: [3, 2] }),
    (26, MetalVersions { container: 9, air: [2, 8], language: [4, 0] }),
];

impl MetalTarget {
    pub fn all() -> impl Iterator<Item = Self> {
        RELEASES.into_iter().map(|(macos, _)| Self { macos })
    }

    /// The best target for a Mac that runs this major version. The error says why there is none.
    pub fn for_device(macos: u32) -> Result<Self, String> {
        let known = Self::all().filter(|target| target.macos <= macos).last();
        known.ok_or_else(|| format!("macOS {macos} is older than macOS {DEFAULT_MACOS}"))
    }

    pub fn versions(self) -> MetalVersions {
        RELEASES.iter().rfind(|(macos, _)| *macos <= self.macos).unwrap_or(&RELEASES[0]).1
    }

    /// The value of `__METAL_VERSION__`.
    pub fn language_version(self) -> u32 {
        let [major, minor] = self.versions().language.map(u32::from);
        100 * major + 10 * minor
    }

    pub fn runs(self, code: Self) -> bool {
        code.macos <= self.macos
    }

    /// Takes `metal`, and `metal-macosN` for each known version.
    pub fn parse(name: &str) -> Option<Self> {
        Self::all().find(|it| name == it.to_string() || name == format!("metal-macos{}", it.macos))
    }
}

impl fmt::Display for MetalTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.macos {
            DEFAULT_MACOS => f.write_str("metal"),
            macos => write!(f, "metal-macos{macos}"),
        }
    }
}
