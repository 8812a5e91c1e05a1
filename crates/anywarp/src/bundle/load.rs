//! Choosing a bundle's code for a device, and compiling what it lacks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anywarp_core::{Domain, Facts, Image, Target, Unit, limits};
use anywarp_runtime::HostSymbols;

use super::{Build, Contents, PRODUCER, math_library};
use crate::{Error, ErrorKind, Language, Links, Program, Result};

/// What a bundle says of itself; see [`Program::bundle_info`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BundleInfo {
    /// The version of the file format.
    pub format: u32,
    /// The release that wrote it, such as `anywarp 0.1.0`.
    pub producer: String,
    /// That of the main source.
    pub language: Language,
    /// Whether it holds host functions, and not kernels.
    pub for_host: bool,
    /// The names of the targets that it has code for. This release may not know them all.
    pub targets: Vec<String>,
    /// The symbols of the kernels that it has code for.
    pub kernels: Vec<String>,
    /// The block shapes that have code of their own, beside the general code.
    pub blocks: Vec<[u32; 3]>,
    /// Whether it holds IR, from which a compiler can make other code.
    pub has_ir: bool,
}

/// A bundle, seen from one of its targets or from its portable unit.
#[derive(Clone)]
pub(crate) struct Bundled {
    opened: Arc<Opened>,
    /// The position of the build that is in use, and its target.
    build: Option<(usize, Target)>,
    unit: usize,
    can_compile: OnceLock<bool>,
}

struct Opened {
    contents: Contents,
    info: BundleInfo,
    /// Set when a variant has failed to compile, so that one warning covers them all.
    has_given_up: AtomicBool,
}

impl Bundled {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let (contents, format) = Contents::read(bytes)?;
        let unit = contents.first_unit();
        let info = describe(&contents, format);
        let opened = Opened { contents, info, has_given_up: false.into() };
        Ok(Self { opened: Arc::new(opened), build: None, unit, can_compile: OnceLock::new() })
    }

    pub fn info(&self) -> &BundleInfo {
        &self.opened.info
    }

    pub fn unit(&self) -> &Arc<Unit> {
        &self.opened.contents.units[self.unit]
    }

    fn host_symbols(&self) -> &[anywarp_core::HostSymbol] {
        &self.opened.contents.host_symbols
    }

    /// The addresses of the host symbols that the bundle was built with. A name that is left out
    /// might bind to something else in the process, so all must be there.
    pub fn bind(&self, links: &Links) -> Result<HostSymbols> {
        let refuse = |problem: String| Error::new(ErrorKind::InvalidOption, problem);
        let no_library =
            |_: &_| Err(refuse("a bundle is already linked; it takes no library".into()));
        let given = links.resolve(self.unit().domain, no_library)?;
        if let Some(function) = given.functions.first() {
            let name = &function.name;
            return Err(refuse(format!("a bundle is already linked; it cannot take `{name}`")));
        }
        for wanted in self.host_symbols() {
            let name = &wanted.name;
            let symbol = given.host_symbols.iter().find(|symbol| symbol.name == *name);
            let symbol = symbol.ok_or_else(|| {
                refuse(format!("the bundle was built with the host symbol `{name}`; link it again"))
            })?;
            if let Some(given) = symbol.prototype.as_ref().filter(|_| symbol != wanted) {
                let was =
                    wanted.prototype.as_ref().map_or("an address".into(), |it| it.to_string());
                return Err(refuse(format!(
                    "the host symbol `{name}` is {given}, but the bundle was built with {was}"
                )));
            }
        }
        let mut addresses = links.addresses();
        addresses.retain(|name, _| self.host_symbols().iter().any(|it| it.name == *name));
        Ok(addresses)
    }

    pub fn for_no_device(&self) -> Self {
        let unit = self.opened.contents.first_unit();
        Self { opened: Arc::clone(&self.opened), build: None, unit, can_compile: OnceLock::new() }
    }

    /// Takes the newest and most specific target that the device runs, or else the portable unit.
    pub fn for_device(&self, device: Target) -> Result<Self> {
        let contents = &self.opened.contents;
        let known = |(at, build): (usize, &Build)| Some((at, build.known_target()?));
        let builds = contents.targets.iter().enumerate().filter_map(known);
        let runnable: Vec<_> = builds.filter(|&(_, code)| device.runs(code)).collect();
        let build = runnable.iter().copied().max_by_key(|&(_, target)| {
            let includes = runnable.iter().filter(|&&(_, other)| target.runs(other)).count();
            (target.exact_test().version, includes)
        });
        let unit = build.map(|(at, _)| contents.targets[at].unit).or(contents.portable_unit);
        let unit = unit.ok_or_else(|| {
            let lacking = self.lacks_target(device);
            Error::new(ErrorKind::Unsupported, format!("{lacking}, and no IR to compile for it"))
        })?;
        Ok(Self { opened: Arc::clone(&self.opened), build, unit, can_compile: OnceLock::new() })
    }

    /// Whether variants can be had that agree bit for bit with the code that is in use.
    pub fn can_compile(&self, program: &Program) -> bool {
        let agrees = |(at, target): (usize, Target)| {
            let contents = &self.opened.contents;
            let math = math_library(program, target).ok();
            let agrees = contents.producer == PRODUCER
                && math.as_ref() == Some(&contents.targets[at].math_library);
            if !agrees {
                let name = program.name();
                tracing::info!("{name} is from another release or math library: no new variants");
            }
            agrees
        };
        let decide = || program.compiler().is_installed() && self.build.is_none_or(agrees);
        self.info().has_ir
            && !self.opened.has_given_up.load(Ordering::Relaxed)
            && *self.can_compile.get_or_init(decide)
    }

    /// What code is compiled for. All variants of a kernel must agree bit for bit, and targets
    /// need not, so it is that of the bundle's own code even if the device's is newer.
    pub fn target(&self) -> Option<Target> {
        self.build.map(|(_, target)| target)
    }

    /// The bundle's own image for exactly this job.
    pub fn prebuilt(&self, entries: &[u32], target: Target, facts: &Facts) -> Option<Arc<Image>> {
        let (at, _) = self.build.filter(|&(_, built)| built == target)?;
        let (build, takes_offset) = (&self.opened.contents.targets[at], facts.takes_offset);
        let images = if takes_offset { build.offset_images.as_ref()? } else { &build.images };
        let code = images.iter().find(|code| code.is_for(entries, facts.block))?;
        let image = || Arc::new(code.image(target, self.unit(), takes_offset));
        (*facts == Facts { takes_offset, ..Facts::of_block(code.block) }).then(image)
    }

    /// Code for a launch with these facts. It assumes less if that is all that can be had.
    pub fn binary(
        &self,
        program: &Program,
        entries: &[u32],
        target: Target,
        facts: Facts,
    ) -> Result<Arc<Image>> {
        if let Some(image) = self.prebuilt(entries, target, &facts) {
            return Ok(image);
        }
        let compile = || program.image(entries, target, facts.clone(), target.loaded_form());
        let prebuilt = |block| {
            let facts = Facts { takes_offset: facts.takes_offset, ..Facts::of_block(block) };
            self.prebuilt(entries, target, &facts)
        };
        let Some(image) = prebuilt(facts.block).or_else(|| prebuilt(None)) else {
            return compile()
                .map_err(|error| self.explain(error, program, entries, target, &facts));
        };
        if program.can_compile() {
            match compile() {
                Ok(variant) => return Ok(variant),
                Err(error) if !self.opened.has_given_up.swap(true, Ordering::Relaxed) => {
                    let name = program.name();
                    tracing::warn!("{name}: only the bundle's own code is used, because: {error}");
                }
                Err(_) => {}
            }
        }
        warn_of_narrow_block(program, &image, facts.block);
        Ok(image)
    }

    /// Says why a compiler was needed at all.
    fn explain(
        &self,
        error: Error,
        program: &Program,
        entries: &[u32],
        device: Target,
        facts: &Facts,
    ) -> Error {
        if !error.diagnostics().is_empty() {
            return error;
        }
        let lacking = match entries.first().and_then(|&at| self.unit().entry(at)) {
            Some(kernel) if self.build.is_some() => {
                let offset = if facts.takes_offset { " with a global offset" } else { "" };
                format!("the bundle has no code for the kernel `{}`{offset}", kernel.name)
            }
            _ => self.lacks_target(device),
        };
        error.within(&format!("{lacking}, and compiling that failed")).within(program.name())
    }

    fn lacks_target(&self, device: Target) -> String {
        let targets = self.info().targets.join(", ");
        format!("the bundle has no code that runs on {device} (it is for {targets})")
    }
}

/// General code for the CPU fills its vector lanes along x alone.
fn warn_of_narrow_block(program: &Program, image: &Image, block: Option<[u32; 3]>) {
    let (Target::Cpu(_), Some([x, y, z]), [kernel]) = (image.target, block, &image.kernels[..])
    else {
        return;
    };
    let is_general = image.facts.block.or(kernel.signature.required_block).is_none();
    if is_general && x < limits::WARP_LANES && [y, z] != [1, 1] {
        tracing::warn!(
            "{}: `{}` runs general code, which is slow for a block this narrow; \
             compile the bundle with --block {x},{y},{z}",
            program.name(),
            kernel.signature.name
        );
    }
}

fn describe(contents: &Contents, format: u32) -> BundleInfo {
    let (mut kernels, mut blocks) = (Vec::new(), Vec::new());
    for build in &contents.targets {
        for image in &build.images {
            let declared = &contents.units[build.unit].kernels;
            for kernel in image.kernels.iter().filter_map(|it| declared.get(it.index as usize)) {
                kernels.push(kernel.symbol.clone());
                blocks.extend(image.block);
            }
        }
    }
    kernels.sort_unstable();
    kernels.dedup();
    blocks.sort_unstable();
    blocks.dedup();
    BundleInfo {
        format,
        producer: contents.producer.clone(),
        language: contents.language,
        for_host: contents.units.iter().all(|unit| unit.domain == Domain::Host),
        targets: contents.targets.iter().map(|build| build.target.clone()).collect(),
        kernels,
        blocks,
        has_ir: contents.units.iter().all(|unit| !unit.bitcode.is_empty()),
    }
}
