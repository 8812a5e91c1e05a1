//! Images that others built, and the conventions for their constructors and destructors.
//!
//! HIP launches a code object's `amdgcn.device.init` and `fini` itself, as it loads and unloads it.
//! NVIDIA's driver runs nothing, so GCC and LLVM each leave kernels for the loader.

use std::sync::Arc;

use anywarp_core::{Global, Signature};

use super::binding::{NOT_FOUND, code_of};
use super::context::Context;
use super::function::GpuFunction;
use super::memory::GpuMemory;
use super::module::Module;
use crate::{Call, Error, ForeignImage, ForeignModule, Function, Memory, Shape};

/// As much as libgomp gives each warp.
const SOFT_STACK_BYTES: usize = 128 << 10;

pub(super) struct GpuImage {
    module: Arc<Module>,
    routines: Vec<Signature>,
    /// The symbols of all its variables.
    variables: Vec<String>,
}

impl GpuImage {
    /// If a constructor fails, no destructor runs.
    pub fn load(context: &Arc<Context>, image: &ForeignImage) -> Result<Self, Error> {
        // SAFETY: reading the image checked its offsets.
        let module = Arc::new(unsafe { Module::load(context, &image.code) }?);
        let variables = image.contents.globals.iter().map(|it| it.symbol.clone()).collect();
        let loaded = Self { module, routines: image.contents.routines.clone(), variables };
        loaded.run_gcc_routine("__do_global_ctors__entry")?;
        loaded.run_llvm_routine("init")?;
        Ok(loaded)
    }

    /// OpenMP's form keeps its stack in global memory, and takes the top of that.
    fn run_gcc_routine(&self, symbol: &str) -> Result<(), Error> {
        if let Some(plain) = self.routine(symbol, &[])? {
            return run(&plain, &[]);
        }
        let Some(openmp) = self.routine(&format!("{symbol}__mgomp"), &[8])? else { return Ok(()) };
        let stack = GpuMemory::zeroed(&self.module.context, SOFT_STACK_BYTES, 1)?;
        run(&openmp, &(stack.address() + SOFT_STACK_BYTES as u64).to_le_bytes())
    }

    /// The kernel walks an array that no linker builds: forwards for `init`, backwards for `fini`.
    /// Each element is in a variable of its own, whose name ends with its priority.
    fn run_llvm_routine(&self, phase: &str) -> Result<(), Error> {
        let Some(kernel) = self.routine(&format!("nvptx$device${phase}"), &[])? else {
            return Ok(());
        };
        let (prefix, mut elements) = (format!("__{phase}_array_object_"), Vec::new());
        for symbol in self.variables.iter().filter(|symbol| symbol.starts_with(&prefix)) {
            let priority = symbol.rsplit('_').next().and_then(|digits| digits.parse::<u32>().ok());
            let priority = priority.ok_or_else(|| {
                Error::InvalidImage(format!("`{symbol}` does not end with a priority"))
            })?;
            let Some(variable) = if_found(self.variable(symbol, 8))? else { continue };
            let mut pointer = [0; 8];
            variable.read_into(0, &mut pointer)?;
            elements.push((priority, pointer));
        }
        if elements.is_empty() {
            return Ok(());
        }
        elements.sort_by_key(|&(priority, _)| priority);
        let pointers = Vec::from_iter(elements.into_iter().flat_map(|(_, pointer)| pointer));
        let array = GpuMemory::holding(&self.module.context, &pointers, 8)?;
        for (bound, offset) in [("start", 0), ("end", pointers.len() as u64)] {
            let variable = self.variable(&format!("__{phase}_array_{bound}"), 8)?;
            variable.write(0, &(array.address() + offset).to_le_bytes())?;
        }
        run(&kernel, &[])
    }

    /// The kernel of this name, if there is one. Its parameters must have these sizes.
    fn routine(&self, symbol: &str, sizes: &[u64]) -> Result<Option<GpuFunction>, Error> {
        let Some(kernel) = self.routines.iter().find(|it| it.symbol == symbol) else {
            return Ok(None);
        };
        if !kernel.parameters.iter().map(|it| it.ty.size()).eq(sizes.iter().copied()) {
            return Err(Error::InvalidImage(format!("`{symbol}` has the wrong parameters")));
        }
        if_found(GpuFunction::plain(&self.module, symbol, kernel))
    }

    fn variable(&self, symbol: &str, size: u64) -> Result<GpuMemory, Error> {
        match self.module.global(symbol)? {
            (address, bytes) if bytes as u64 == size => {
                // SAFETY: the memory is the module's, and its users keep that loaded.
                Ok(unsafe { GpuMemory::borrowed(&self.module.context, address, bytes) })
            }
            (_, bytes) => Err(Error::InvalidImage(format!(
                "`{symbol}` has {bytes} bytes on this GPU, not {size}"
            ))),
        }
    }
}

impl ForeignModule for GpuImage {
    fn function(&self, kernel: &Signature) -> Result<Arc<dyn Function>, Error> {
        Ok(Arc::new(GpuFunction::plain(&self.module, &kernel.symbol, kernel)?))
    }

    fn global(&self, global: &Global) -> Result<Box<dyn Memory>, Error> {
        Ok(Box::new(self.variable(&global.symbol, global.size)?))
    }

    unsafe fn finish(&self) -> Result<(), Error> {
        let llvm = self.run_llvm_routine("fini");
        let gcc = self.run_gcc_routine("__do_global_dtors__entry");
        // SAFETY: the caller's promise is passed on.
        llvm.and(gcc).and(unsafe { self.module.unload() })
    }
}

fn run(routine: &GpuFunction, arguments: &[u8]) -> Result<(), Error> {
    let shape = Shape { grid: [1; 3], block: [1; 3], dimensions: 1 };
    let call = Call { shape, dynamic_shared_bytes: 0, arguments, state: None, uses_runtime: false };
    // SAFETY: the arguments are those of the routine's convention. Whoever loads an image trusts
    // its constructors and destructors.
    unsafe { routine.launch(&call) }
}

/// The entry that the driver chose from a fatbin may lack what another has.
fn if_found<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if code_of(&error) == Some(NOT_FOUND) => Ok(None),
        result => result.map(Some),
    }
}
