//! Source that has been through the front end, and belongs to no device.

use std::fmt;
use std::sync::Arc;

use anywarp_core::{Domain, Facts, Image, ImageJob, Unit};
use anywarp_runtime::{ForeignImage, Function, HostSymbols};

use crate::bundle::Bundled;
use crate::lookup::{self, Named};
use crate::origin::Origin;
use crate::{
    BundleInfo, Compiler, Device, Diagnostic, Emit, Error, ErrorKind, FunctionSignature, Global,
    Result, Signature, Target, global, lifecycle,
};

/// A parsed and checked source, from [`Compiler::build`] or
/// [`Module::program`](crate::Module::program). Clones are cheap.
#[derive(Clone)]
pub struct Program(Arc<Shared>, Arc<Origin>);

struct Shared {
    compiler: Compiler,
    unit: Arc<Unit>,
    kernels: Vec<Signature>,
    functions: Vec<FunctionSignature>,
    globals: Vec<Global>,
    host_symbols: HostSymbols,
    /// The path of its source, for messages.
    name: String,
    warnings: Vec<Diagnostic>,
}

/// The result of [`Program::compile`] or [`Compiler::bundle`].
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compiled {
    /// In the form that was asked for.
    pub code: Vec<u8>,
    /// The back end's warnings; [`Program::warnings`] has the front end's.
    pub warnings: Vec<Diagnostic>,
}

impl Program {
    pub(crate) fn new(
        compiler: Compiler,
        unit: Arc<Unit>,
        name: String,
        host_symbols: HostSymbols,
    ) -> Self {
        Self(
            Arc::new(Shared {
                compiler,
                kernels: unit.kernels.iter().map(Signature::new).collect(),
                functions: unit.functions.iter().map(FunctionSignature::new).collect(),
                globals: global::visible(&unit.state).map(Global::new).collect(),
                host_symbols,
                name,
                warnings: Diagnostic::list(&unit.warnings),
                unit,
            }),
            Arc::new(Origin::Fixed),
        )
    }

    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self(self.0, Arc::new(origin))
    }

    /// Every kernel that the source defines.
    pub fn kernels(&self) -> &[Signature] {
        &self.0.kernels
    }

    /// The kernel with this source name, symbol or [name expression](crate::Source::name_expression).
    pub fn kernel(&self, name: &str) -> Result<&Signature> {
        Ok(&self.0.kernels[self.kernel_index(name)?])
    }

    pub(crate) fn kernel_index(&self, name: &str) -> Result<usize> {
        lookup::find(&self.0.kernels, self.unit().resolve(name))
    }

    /// Every function that a source for the host exports.
    pub fn functions(&self) -> &[FunctionSignature] {
        &self.0.functions
    }

    /// The global variables of device code.
    pub fn globals(&self) -> &[Global] {
        &self.0.globals
    }

    /// The global variable with this source name or symbol.
    pub fn global(&self, name: &str) -> Result<&Global> {
        Ok(&self.0.globals[global::index(self.unit(), name)?])
    }

    /// The front end's warnings, which are the same whether or not the cache was hit.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// What the bundle holds, if the program came from one.
    pub fn bundle_info(&self) -> Option<&BundleInfo> {
        self.bundled().map(Bundled::info)
    }

    /// What the code is for, if the program is an [image](crate::Source::image) that another
    /// compiler built. The names are the image's own.
    pub fn image_targets(&self) -> Option<&[String]> {
        self.foreign().map(|image| &image.contents.targets[..])
    }

    /// Compiles the named kernel, or the whole source, to code that is right for any launch.
    pub fn compile(&self, target: &Target, kernel: Option<&str>, emit: Emit) -> Result<Compiled> {
        let target = target.resolve(self.0.compiler.host_level())?;
        let program = self.for_target(Some(target))?;
        let entries = entries(program.unit(), kernel)?;
        let image = program.image(&entries, target, Facts::default(), emit.resolve())?;
        Ok(Compiled { code: image.code.clone(), warnings: Diagnostic::list(&image.warnings) })
    }

    pub(crate) fn may_read_global_offset(&self) -> bool {
        use crate::Language::{LlvmIr, OpenCl};
        match self.origin() {
            Origin::Fixed => true,
            Origin::Bundle(bundled) => matches!(bundled.info().language, OpenCl | LlvmIr),
            Origin::Cuda { .. } | Origin::Foreign(_) => false,
        }
    }

    pub(crate) fn unit(&self) -> &Unit {
        &self.0.unit
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn host_symbols(&self) -> &HostSymbols {
        &self.0.host_symbols
    }

    pub(crate) fn compiler(&self) -> &Compiler {
        &self.0.compiler
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.1
    }

    pub(crate) fn foreign(&self) -> Option<&ForeignImage> {
        if let Origin::Foreign(image) = self.origin() { Some(image) } else { None }
    }

    fn bundled(&self) -> Option<&Bundled> {
        if let Origin::Bundle(bundled) = self.origin() { Some(bundled) } else { None }
    }

    /// Whether new variants can be had. For a bundle that takes its IR and a compiler.
    pub(crate) fn can_compile(&self) -> bool {
        self.foreign().is_none() && self.bundled().is_none_or(|bundled| bundled.can_compile(self))
    }

    /// What all code for this device is compiled for.
    pub(crate) fn target_on(&self, device: &Device) -> anywarp_core::Target {
        self.bundled().and_then(Bundled::target).unwrap_or_else(|| device.runtime().target())
    }

    /// Code that the device loads. From a bundle it may assume less than `facts`, as its own say.
    pub(crate) fn binary(&self, entries: &[u32], on: &Device, facts: Facts) -> Result<Arc<Image>> {
        let target = self.target_on(on);
        if on.is_checked() && self.unit().domain == Domain::Device {
            let facts = Facts { checks: true, ..facts };
            let image = self.image(entries, target, facts, target.loaded_form());
            return image.map_err(|error| match self.bundled() {
                Some(_) => error.within(&format!("cannot check {}", self.name())),
                None => error,
            });
        }
        match self.bundled() {
            Some(bundled) => bundled.binary(self, entries, target, facts),
            None => self.image(entries, target, facts, target.loaded_form()),
        }
    }

    /// Loads the kernel at this position in one of the program's binary images.
    pub(crate) fn load(&self, image: &Image, at: usize, on: &Device) -> Result<Arc<dyn Function>> {
        let kernel = image.kernels.get(at).ok_or_else(|| {
            Error::new(ErrorKind::Internal, "anywarp-compiler sent an image that lacks a kernel")
        })?;
        on.runtime().load(image, kernel, self.host_symbols()).map_err(Error::from_runtime)
    }

    pub(crate) fn image(
        &self,
        entries: &[u32],
        target: anywarp_core::Target,
        facts: Facts,
        emit: anywarp_core::Emit,
    ) -> Result<Arc<Image>> {
        if self.foreign().is_some() {
            let message = format!("{} is compiled already, and its source is needed", self.name());
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let bundled = self.bundled().filter(|_| emit == target.loaded_form());
        if let Some(image) = bundled.and_then(|it| it.prebuilt(entries, target, &facts)) {
            return Ok(image);
        }
        if self.bundle_info().is_some_and(|info| !info.has_ir) {
            return Err(Error::new(ErrorKind::Unsupported, "the bundle holds no IR to compile"));
        }
        self.0.compiler.image(self.image_job(entries, target, facts, emit))
    }

    pub(crate) fn image_job(
        &self,
        entries: &[u32],
        target: anywarp_core::Target,
        facts: Facts,
        emit: anywarp_core::Emit,
    ) -> ImageJob {
        let (unit, kernels) = (self.unit().clone(), entries.into());
        ImageJob { unit, kernels, target, facts, emit, runtime: None, vendor: Default::default() }
    }
}

/// The named kernel, or else every kernel with the constructor and the destructor.
pub(crate) fn entries(unit: &Unit, kernel: Option<&str>) -> Result<Vec<u32>> {
    let Some(name) = kernel else {
        return Ok((0..unit.kernels.len() as u32).chain(lifecycle::entries(unit)).collect());
    };
    let kernels: Vec<_> = unit.kernels.iter().map(Signature::new).collect();
    Ok(vec![lookup::find(&kernels, unit.resolve(name))? as u32])
}

impl Named for Signature {
    const NOUN: &str = "kernel";
    const UNKNOWN: ErrorKind = ErrorKind::UnknownKernel;

    fn names(&self) -> (&str, &str) {
        (&self.name, &self.symbol)
    }

    fn describe(&self) -> String {
        self.to_string()
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("code", &format_args!("{} bytes", self.code.len()))
            .field("warnings", &self.warnings)
            .finish()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<_> = self.kernels().iter().map(|kernel| &kernel.name).collect();
        f.debug_struct("Program").field("kernels", &kernels).finish_non_exhaustive()
    }
}
