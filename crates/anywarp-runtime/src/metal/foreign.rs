//! Metal libraries that others built. They have no variables that the host can reach, and Metal
//! runs their constructors.

use std::collections::HashMap;
use std::sync::Arc;

use anywarp_core::{Global, Signature};

use super::driver::Library;
use super::function::{Layout, MetalFunction};
use super::memory::Heap;
use crate::{Error, ForeignImage, ForeignModule, Function, Memory};

pub(super) struct ForeignLibrary {
    heap: Arc<Heap>,
    library: Box<dyn Library>,
    layouts: HashMap<String, Result<Layout, String>>,
}

impl ForeignLibrary {
    pub fn load(heap: &Arc<Heap>, image: &ForeignImage) -> Result<Self, Error> {
        heap.origin.check()?;
        let library = heap.gpu.library(&image.code)?;
        Ok(Self { heap: Arc::clone(heap), library, layouts: image.contents.layouts.clone() })
    }
}

impl ForeignModule for ForeignLibrary {
    fn function(&self, kernel: &Signature) -> Result<Arc<dyn Function>, Error> {
        self.heap.origin.check()?;
        let Signature { name, symbol, .. } = kernel;
        let layout = self.layouts.get(symbol).ok_or(Error::Internal("a kernel has no layout"))?;
        let layout = layout.clone().map_err(|obstacle| {
            Error::Unsupported(format!("`{name}` has {obstacle}, which anywarp cannot set"))
        })?;
        let pipeline = self.library.pipeline(symbol)?;
        Ok(Arc::new(MetalFunction::plain(&self.heap, pipeline, name, layout)))
    }

    fn global(&self, _global: &Global) -> Result<Box<dyn Memory>, Error> {
        Err(Error::Internal("a Metal library has no variables"))
    }

    unsafe fn finish(&self) -> Result<(), Error> {
        Ok(())
    }
}
