//! What [`Program::compile`](crate::Program::compile) can be asked for.

use std::fmt;
use std::str::FromStr;

use anywarp_core::CpuLevel;

use crate::{Error, ErrorKind, Result, TargetFamily};

/// A machine to compile for, parsed from its name: `cpu` (this host), a CPU level such as
/// `x86-64-v3`, `sm_90`, `gfx942`, `metal` and so on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target(Choice);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Choice {
    HostCpu,
    Fixed(anywarp_core::Target),
}

impl Target {
    /// Every target that this release compiles for.
    pub fn all() -> Vec<Self> {
        let fixed = anywarp_core::Target::all().map(Choice::Fixed);
        [Choice::HostCpu].into_iter().chain(fixed).map(Self).collect()
    }

    /// The kind of machine.
    pub fn family(&self) -> TargetFamily {
        match self.0 {
            Choice::HostCpu | Choice::Fixed(anywarp_core::Target::Cpu(_)) => TargetFamily::Cpu,
            Choice::Fixed(anywarp_core::Target::Nvidia(_)) => TargetFamily::Nvidia,
            Choice::Fixed(anywarp_core::Target::Amd(_)) => TargetFamily::Amd,
            Choice::Fixed(anywarp_core::Target::Metal(_)) => TargetFamily::Metal,
        }
    }

    pub(crate) fn fixed(target: anywarp_core::Target) -> Self {
        Self(Choice::Fixed(target))
    }

    pub(crate) fn resolve(&self, host: Option<CpuLevel>) -> Result<anywarp_core::Target> {
        match self.0 {
            Choice::Fixed(target) => Ok(target),
            Choice::HostCpu => host.map(anywarp_core::Target::Cpu).ok_or_else(|| {
                let message = "the target `cpu` needs an x86-64 host with SSE4.2";
                Error::new(ErrorKind::Unsupported, message)
            }),
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if name == "cpu" {
            return Ok(Self(Choice::HostCpu));
        }
        anywarp_core::Target::parse(name).map(Self::fixed).ok_or_else(|| {
            let names: Vec<_> = Self::all().iter().map(Self::to_string).collect();
            let message = format!("unknown target `{name}`; the targets are {}", names.join(", "));
            Error::new(ErrorKind::InvalidOption, message)
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Choice::HostCpu => f.pad("cpu"),
            Choice::Fixed(target) => f.pad(&target.to_string()),
        }
    }
}

/// The form of compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Emit {
    /// The optimised LLVM IR that the target's code generator is given, as text.
    LlvmIr,
    /// The target's assembly language.
    Assembly,
    /// What a device loads: on the CPU, an ELF shared object.
    Binary,
    /// Only for Metal: the bitcode that `xcrun metallib` takes.
    Air,
}

impl Emit {
    pub(crate) fn resolve(self) -> anywarp_core::Emit {
        match self {
            Self::LlvmIr => anywarp_core::Emit::LlvmIr,
            Self::Assembly => anywarp_core::Emit::Assembly,
            Self::Binary => anywarp_core::Emit::Binary,
            Self::Air => anywarp_core::Emit::Air,
        }
    }
}
