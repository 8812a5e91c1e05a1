//! The machines that an image can be compiled for.

mod amd;
mod cpu;
mod metal;
mod nvidia;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::amd::AmdTarget;
pub use self::cpu::CpuLevel;
pub use self::metal::{MetalTarget, MetalVersions};
pub use self::nvidia::NvidiaTarget;
use crate::Emit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Cpu(CpuLevel),
    Nvidia(NvidiaTarget),
    Amd(AmdTarget),
    Metal(MetalTarget),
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
    /// The inverse of `Display`.
    pub fn parse(name: &str) -> Option<Self> {
        let cpu = CpuLevel::ALL.into_iter().find(|level| level.name() == name);
        (cpu.map(Self::Cpu))
            .or_else(|| NvidiaTarget::parse(name).map(Self::Nvidia))
            .or_else(|| AmdTarget::parse(name).map(Self::Amd))
            .or_else(|| MetalTarget::parse(name).map(Self::Metal))
    }

    /// One target for each processor, with its default features.
    pub fn all() -> impl Iterator<Item = Self> {
        (CpuLevel::ALL.into_iter().map(Self::Cpu))
            .chain(NvidiaTarget::all().map(Self::Nvidia))
            .chain(AmdTarget::all().map(Self::Amd))
            .chain(MetalTarget::all().map(Self::Metal))
    }

    /// Whether a device whose own target this is can run code that was compiled for `code`.
    pub fn runs(self, code: Self) -> bool {
        match (self, code) {
            (Self::Cpu(device), Self::Cpu(code)) => code <= device,
            (Self::Nvidia(device), Self::Nvidia(code)) => device.runs(code),
            (Self::Amd(device), Self::Amd(code)) => device.runs(code),
            (Self::Metal(device), Self::Metal(code)) => device.runs(code),
            _ => false,
        }
    }

    /// The test that only this target passes. The version of `x86-64-v3` is 3.
    pub fn exact_test(self) -> TargetTest {
        let (family, version) = match self {
            Self::Cpu(level) => (TargetFamily::Cpu, level.version()),
            Self::Nvidia(target) => (TargetFamily::Nvidia, target.sm),
            Self::Amd(target) => (TargetFamily::Amd, target.gfx),
            Self::Metal(target) => (TargetFamily::Metal, target.language_version()),
        };
        TargetTest { family, version }
    }

    /// The form of code that a device of this target loads.
    pub fn loaded_form(self) -> Emit {
        match self {
            Self::Nvidia(_) => Emit::Assembly,
            _ => Emit::Binary,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu(level) => f.write_str(level.name()),
            Self::Nvidia(target) => target.fmt(f),
            Self::Amd(target) => target.fmt(f),
            Self::Metal(target) => target.fmt(f),
        }
    }
}
