//! Making a bundle. Its images come from the very jobs that loading and launching ask for, so making
//! one also fills the cache.

use std::sync::Arc;

use anywarp_core::{Domain, Facts, Unit};

use super::{Build, Code, Contents, PRODUCER, abi_version, math_library};
use crate::{
    Compiled, Compiler, Diagnostic, Error, ErrorKind, Extent, Launch, Program, Result, Source,
    Target, lifecycle,
};

/// What [`Compiler::bundle`] puts into a bundle.
#[derive(Clone, Debug)]
#[must_use]
pub struct BundleOptions {
    targets: Vec<Target>,
    kernels: Vec<String>,
    blocks: Vec<Extent>,
    ir: bool,
    global_offsets: bool,
}

/// The entries and the block of an image.
type Job = (Vec<u32>, Option<[u32; 3]>);

impl BundleOptions {
    /// General code of every kernel for each of these targets, and the IR.
    pub fn new(targets: impl IntoIterator<Item = Target>) -> Self {
        let targets = targets.into_iter().collect();
        Self { targets, kernels: Vec::new(), blocks: Vec::new(), ir: true, global_offsets: false }
    }

    /// Compiles only the kernels that are named so. Each call adds one.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernels.push(name.into());
        self
    }

    /// Adds code that is specialised for this block, to each kernel that can be launched with it.
    pub fn block(mut self, block: impl Into<Extent>) -> Self {
        self.blocks.push(block.into());
        self
    }

    /// Whether to include the IR, from which a compiler can make code for other targets, blocks and
    /// constants where the bundle is loaded. The default is to include it.
    pub fn ir(self, ir: bool) -> Self {
        Self { ir, ..self }
    }

    /// Whether to add code for launches with a [global offset](Launch::global_offset), which
    /// otherwise need the IR and a compiler. The default is not to.
    pub fn global_offsets(self, global_offsets: bool) -> Self {
        Self { global_offsets, ..self }
    }

    fn jobs(&self, program: &Program) -> Result<Vec<Job>> {
        if program.unit().domain == Domain::Host {
            if !self.kernels.is_empty() || !self.blocks.is_empty() {
                let message = "host functions are bundled whole, with no kernel or block named";
                return Err(Error::new(ErrorKind::InvalidOption, message));
            }
            return Ok(vec![(Vec::new(), None)]);
        }
        let kernels = program.kernels();
        let chosen: Vec<usize> = match self.kernels.as_slice() {
            [] => (0..kernels.len()).collect(),
            names => names.iter().map(|name| program.kernel_index(name)).collect::<Result<_>>()?,
        };
        let mut jobs: Vec<_> = chosen.iter().map(|&at| (vec![at as u32], None)).collect();
        for &block in &self.blocks {
            let job = |&at: &usize| {
                let shape = Launch::new(1, block).shape(&kernels[at])?;
                Ok((vec![at as u32], Some(shape.block)))
            };
            let (fitting, unfit): (Vec<Result<_>>, _) =
                chosen.iter().map(job).partition(Result::is_ok);
            if fitting.is_empty() {
                unfit.into_iter().try_for_each(|refusal| refusal.map(drop))?;
            }
            jobs.extend(fitting.into_iter().flatten());
        }
        let routines = lifecycle::entries(program.unit());
        jobs.extend((!routines.is_empty()).then_some((routines, Some(lifecycle::BLOCK))));
        jobs.sort_unstable();
        jobs.dedup();
        Ok(jobs)
    }
}

impl Compiler {
    /// Compiles a source to a bundle, which [`Source::bundle`] loads with no compiler. The warnings
    /// are those of the front end and of every back end.
    pub fn bundle(&self, source: Source, options: &BundleOptions) -> Result<Compiled> {
        let mut targets = Vec::new();
        for target in &options.targets {
            let target = target.resolve(self.host_level())?;
            targets.extend((!targets.contains(&target)).then_some(target));
        }
        let Some(&first) = targets.first() else {
            return Err(Error::new(ErrorKind::InvalidOption, "a bundle needs at least one target"));
        };
        let (language, host_symbols) = (source.language(), source.links.declared_symbols());
        let Some(language) = language else {
            let message = format!("{} is compiled already; bundle its source", source.name());
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let program = self.build_at(source.debug(false), Some(first))?;
        let producer = PRODUCER.into();
        let (units, builds) = (Vec::new(), Vec::new());
        let mut contents = Contents {
            producer,
            language,
            host_symbols,
            units,
            portable_unit: None,
            targets: builds,
        };
        for target in targets {
            contents.add_build(&program.for_target(Some(target))?, target, options)?;
        }
        if options.ir {
            contents.portable_unit = match program.for_target(None) {
                Ok(portable) => Some(contents.add_unit(portable.unit(), true)),
                // A source may insist on its targets' `__CUDA_ARCH__`.
                Err(error) if error.kind() == ErrorKind::InvalidSource => None,
                Err(error) => return Err(error),
            };
        }
        Ok(Compiled { code: contents.write()?, warnings: contents.warnings() })
    }
}

impl Contents {
    fn add_build(
        &mut self,
        program: &Program,
        target: anywarp_core::Target,
        options: &BundleOptions,
    ) -> Result<()> {
        let compile = |(entries, block): &(Vec<u32>, _), takes_offset| {
            let facts = Facts { takes_offset, ..Facts::of_block(*block) };
            let image = program.image(entries, target, facts, target.loaded_form())?;
            let code = Code::new(&image, entries);
            if code.image(target, program.unit(), takes_offset) != *image {
                let message = format!("the image for {target} holds more than a bundle can");
                return Err(Error::new(ErrorKind::Internal, message));
            }
            Ok(code)
        };
        let jobs = options.jobs(program)?;
        let images = jobs.iter().map(|job| compile(job, false)).collect::<Result<_>>()?;
        let is_kernel = |&index: &u32| (index as usize) < program.kernels().len();
        let of_kernels = jobs.iter().filter(|job| job.0.first().is_some_and(is_kernel));
        let offset_images = of_kernels.map(|job| compile(job, true));
        let offset_images = options.global_offsets.then(|| offset_images.collect()).transpose()?;
        let unit = self.add_unit(program.unit(), options.ir);
        let (abi_version, math_library) = (abi_version(target), math_library(program, target)?);
        let target = target.to_string();
        self.targets.push(Build { target, abi_version, math_library, unit, images, offset_images });
        Ok(())
    }

    fn add_unit(&mut self, unit: &Unit, with_ir: bool) -> usize {
        let mut unit = unit.clone();
        if !with_ir {
            unit.bitcode = Vec::new();
        }
        self.units.iter().position(|known| **known == unit).unwrap_or_else(|| {
            self.units.push(Arc::new(unit));
            self.units.len() - 1
        })
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for build in &self.targets {
            let of_images = build.images.iter().flat_map(|image| &image.warnings);
            for warning in self.units[build.unit].warnings.iter().chain(of_images) {
                warnings.extend((!warnings.contains(warning)).then(|| warning.clone()));
            }
        }
        Diagnostic::list(&warnings)
    }
}
