//! Where a program came from, which decides what it becomes for a target.
//!
//! `__CUDA_ARCH__` is an NVIDIA target's own value, so CUDA source has one unit for each such target
//! and one for all others. A bundle holds the units that its targets need.

use std::sync::Arc;

use anywarp_core::{StateLayout, Target, Unit};
use anywarp_runtime::ForeignImage;

use crate::bundle::Bundled;
use crate::{Compiler, Error, Program, Result, Source};

/// `__CUDA_ARCH__` where neither the source nor the target sets it.
const DEFAULT_CUDA_ARCH: u32 = 890;

#[derive(Clone)]
pub(crate) enum Origin {
    /// One unit serves every target.
    Fixed,
    /// `arch` is what this program was built with, or `None` for the default.
    Cuda {
        source: Arc<Source>,
        arch: Option<u32>,
    },
    Bundle(Bundled),
    /// Another compiler built it, so its unit has only signatures and variables.
    Foreign(Arc<ForeignImage>),
}

impl Compiler {
    /// Parses and checks a source, finds the result in the cache, or opens a bundle.
    ///
    /// CUDA source sees a `__CUDA_ARCH__` of 890 unless it sets one, and is built again when it is
    /// loaded or compiled for an NVIDIA target.
    pub fn build(&self, source: Source) -> Result<Program> {
        self.build_at(source, None)
    }

    /// Like [`build`](Self::build), for a target that is known beforehand.
    pub fn build_for(&self, source: Source, target: &crate::Target) -> Result<Program> {
        self.build_at(source, Some(target.resolve(self.host_level())?))
    }

    pub(crate) fn build_at(&self, source: Source, target: Option<Target>) -> Result<Program> {
        if let Some(bytes) = source.bundle_bytes()? {
            let name = source.name();
            let open = || {
                let bundled = Bundled::open(bytes)?;
                Ok((bundled.bind(&source.links)?, bundled))
            };
            let (symbols, bundled) = open().map_err(|error: crate::Error| error.within(&name))?;
            let program = Program::new(self.clone(), Arc::clone(bundled.unit()), name, symbols);
            return program.with_origin(Origin::Bundle(bundled)).for_target(target);
        }
        if let Some(bytes) = source.image_bytes()? {
            return self.open_image(bytes, source.name());
        }
        match source.follows_target() {
            true => self.build_cuda(Arc::new(source.anchored()?), cuda_arch(target)),
            false => self.build_unit(source),
        }
    }

    fn open_image(&self, bytes: &[u8], name: String) -> Result<Program> {
        let image =
            ForeignImage::read(bytes).map_err(|it| Error::from_runtime(it).within(&name))?;
        let state = StateLayout { globals: image.contents.globals.clone(), ..Default::default() };
        let unit = Unit { kernels: image.contents.kernels.clone(), state, ..Default::default() };
        let program = Program::new(self.clone(), Arc::new(unit), name, Default::default());
        Ok(program.with_origin(Origin::Foreign(Arc::new(image))))
    }

    fn build_cuda(&self, source: Arc<Source>, arch: Option<u32>) -> Result<Program> {
        let program = self.build_unit(Source::clone(&source).with_default_cuda_arch(arch))?;
        Ok(program.with_origin(Origin::Cuda { source, arch }))
    }
}

impl Program {
    /// The same source as this target sees it. With `None`, as [`Compiler::build`] gives it.
    pub(crate) fn for_target(&self, target: Option<Target>) -> Result<Self> {
        match self.origin() {
            Origin::Cuda { source, arch } if *arch != cuda_arch(target) => {
                self.compiler().build_cuda(Arc::clone(source), cuda_arch(target))
            }
            Origin::Bundle(bundled) => {
                let bundled = match target {
                    Some(target) => {
                        bundled.for_device(target).map_err(|it| it.within(self.name()))?
                    }
                    None => bundled.for_no_device(),
                };
                let (unit, symbols) = (Arc::clone(bundled.unit()), self.host_symbols().clone());
                let program = Self::new(self.compiler().clone(), unit, self.name().into(), symbols);
                Ok(program.with_origin(Origin::Bundle(bundled)))
            }
            _ => Ok(self.clone()),
        }
    }
}

/// The default is `None`, so that it has one key.
pub(crate) fn cuda_arch(target: Option<Target>) -> Option<u32> {
    let Some(Target::Nvidia(target)) = target else { return None };
    Some(target.sm * 10).filter(|&arch| arch != DEFAULT_CUDA_ARCH)
}
