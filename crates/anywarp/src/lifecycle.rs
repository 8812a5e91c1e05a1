//! Running the two kernels that stand for a module's constructors and destructors.

use std::sync::Arc;

use anywarp_core::{Facts, Unit};
use anywarp_runtime::{Call, Function, Shape, State};

use crate::error::Failures;
use crate::{Device, Diagnostic, Error, ErrorKind, Program, Result};

pub(crate) const BLOCK: [u32; 3] = [1; 3];
const ONE_THREAD: Shape = Shape { grid: [1; 3], block: BLOCK, dimensions: 1 };

/// Those of the constructor and the destructor that exist. They share one image, for [`BLOCK`].
pub(crate) fn entries(unit: &Unit) -> Vec<u32> {
    [unit.constructor_index(), unit.destructor_index()].into_iter().flatten().collect()
}

#[derive(Default)]
pub(crate) struct Lifecycle {
    pub constructor: Option<Routine>,
    pub destructor: Option<Routine>,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) struct Routine {
    function: Arc<dyn Function>,
    uses_runtime: bool,
}

impl Lifecycle {
    pub fn load(device: &Device, program: &Program) -> Result<Self> {
        let unit = program.unit();
        let indices = [unit.constructor_index(), unit.destructor_index()];
        let entries = entries(unit);
        if entries.is_empty() {
            return Ok(Self::default());
        }
        let image = program.binary(&entries, device, Facts::of_block(Some(BLOCK)))?;
        let mut position = 0..;
        let mut load = |entry: u32| {
            let function = program.load(&image, position.next().unwrap_or(0), device)?;
            Ok(Routine { function, uses_runtime: unit.uses_runtime(&[entry]) })
        };
        let [constructor, destructor] = indices.map(|entry| entry.map(&mut load).transpose());
        let warnings = Diagnostic::list(&image.warnings);
        Ok(Self { constructor: constructor?, destructor: destructor?, warnings })
    }
}

impl Routine {
    pub fn construct(&self, state: Option<&State>) -> Result<()> {
        self.launch(state, "a constructor")
    }

    /// Each launch resumes after the destructor that stopped the one before.
    pub fn destroy(&self, state: Option<&State>) -> Result<()> {
        let mut failures = Failures::default();
        while let Err(error) = self.launch(state, "a destructor") {
            let resumes = error.kind() == ErrorKind::Fault && state.is_some();
            failures.add(error);
            if !resumes {
                break;
            }
        }
        failures.into_result()
    }

    fn launch(&self, state: Option<&State>, subject: &str) -> Result<()> {
        let uses_runtime = self.uses_runtime;
        let call = Call {
            shape: ONE_THREAD,
            dynamic_shared_bytes: 0,
            arguments: &[],
            state,
            uses_runtime,
        };
        // SAFETY: the kernel takes no arguments and was compiled for one thread, and the state is
        // its unit's. Whoever loads a source trusts its constructors and destructors.
        unsafe { self.function.launch(&call) }.map_err(|mut error| {
            if let anywarp_runtime::Error::Fault(fault) = &mut error {
                fault.subject = subject.into();
            }
            Error::from_runtime(error)
        })
    }
}
