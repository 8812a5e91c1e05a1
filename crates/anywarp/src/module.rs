//! A program on a device.

use std::fmt;
use std::sync::Arc;

use anywarp_runtime::Memory;

use crate::kernel::Variants;
use crate::program::find_kernel;
use crate::{Device, Error, Kernel, Program, Result};

/// A loaded program with its own global variables, from [`Device::load`]. Clones share them.
#[derive(Clone)]
pub struct Module(pub(crate) Arc<Loaded>);

pub(crate) struct Loaded {
    /// One for each of the program's kernels.
    pub variants: Vec<Variants>,
    pub state: Option<Box<dyn Memory>>,
    pub program: Program,
    pub device: Device,
}

impl Module {
    pub(crate) fn new(device: Device, program: Program) -> Result<Self> {
        let state = anywarp_runtime::new_state(device.runtime(), &program.unit().state)
            .map_err(Error::from_runtime)?;
        let variants = program.kernels().iter().map(|_| Variants::default()).collect();
        Ok(Self(Arc::new(Loaded { variants, state, program, device })))
    }

    /// The kernel with this source name or symbol. An overloaded kernel needs its symbol.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Ok(Kernel::new(self.clone(), find_kernel(self.0.program.kernels(), name)?))
    }

    /// The signatures, globals and warnings of the source.
    pub fn program(&self) -> &Program {
        &self.0.program
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("device", &self.0.device)
            .field("program", &self.0.program)
            .finish()
    }
}
