//! A kernel's loaded code, and which of it serves a launch; see docs/specialisation.md.
//!
//! A launch waits only for its [`Base`]: the code for its constants if it has any, and else for its
//! block shape. Each base may gain faster variants in the background.

mod actual;
mod assumptions;
mod automatic;
mod explicit;
mod lessons;
mod trial;
mod watch;

use std::sync::{Arc, Mutex, OnceLock};

use anywarp_core::{Facts, Image, ImageJob};
use anywarp_runtime::{Function, Shape};

pub(crate) use self::actual::Actual;
pub use self::assumptions::Assumptions;
use self::automatic::Automatic;
pub(crate) use self::automatic::Probe;
use self::explicit::{Explicit, Found};
use crate::compiler::Reach;
use crate::module::Loaded;
use crate::{Argument, Compiler, Diagnostic, Result, lock};

/// How many block shapes of a kernel get their own code, before its general code serves the rest.
const BLOCK_SHAPES: usize = 16;

/// The values of [`Options::specialize`](crate::Options::specialize).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Specialize {
    /// General code runs every launch that has no [`constant`](crate::constant).
    Off,
    /// Code assumes the block shape, and a hot kernel's steady arguments.
    On,
    /// For tests and experiments: a launch waits for code that assumes its grid and all of its
    /// arguments that can be constants.
    All,
}

impl From<bool> for Specialize {
    fn from(is_on: bool) -> Self {
        if is_on { Self::On } else { Self::Off }
    }
}

/// One entry of [`Kernel::variants`](crate::Kernel::variants).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// The block shape that it assumes.
    pub block: Option<[u32; 3]>,
    /// The indices of the parameters whose values it assumes, wholly or in part.
    pub constants: Vec<usize>,
    /// Why it exists, and whether it runs.
    pub state: VariantState,
}

/// Where a [`Variant`] stands. All but `Requested` are states of automatic variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VariantState {
    /// A launch needed it, and waited for it.
    Requested,
    /// It is being compiled in the background, or no launch has met it since.
    Compiling,
    /// It takes turns with the code that it may replace, and both are timed.
    OnTrial,
    /// It is faster, and runs the launches that it fits.
    Kept,
    /// It was no faster, or could not be compiled.
    Dropped,
}

/// Slots are filled once, so a launch finds its own without a lock.
#[derive(Default)]
pub(crate) struct Variants {
    shapes: [OnceLock<Box<Base>>; BLOCK_SHAPES],
    general: OnceLock<Box<Base>>,
    filling: Mutex<()>,
    explicit: Explicit,
    /// All of this again, for the launches that have a global offset.
    with_offset: OnceLock<Box<Variants>>,
}

/// The kernel whose variants these are.
#[derive(Clone, Copy)]
pub(crate) struct Home<'a> {
    pub module: &'a Loaded,
    pub kernel: usize,
    /// Whether they are those for launches with a global offset. Only jobs have this in their facts.
    pub takes_offset: bool,
}

pub(crate) struct Code {
    pub function: Arc<dyn Function>,
    pub static_shared_bytes: u64,
    pub uses_runtime: bool,
    warnings: Vec<Diagnostic>,
}

struct Base {
    /// What was asked for. Code from a bundle or the shared cache may assume less.
    facts: Facts,
    assumed: Facts,
    code: Code,
    automatic: Option<Automatic>,
}

/// The code that is right for one launch.
pub(crate) struct Choice<'a> {
    /// Decides whether the launch is within the device's limits, so that this never changes.
    pub base: &'a Code,
    kept: Option<&'a Code>,
    on_trial: Option<Arc<Code>>,
    pub probe: Option<Probe<'a>>,
}

impl Choice<'_> {
    #[inline]
    pub fn function(&self, shape: &Shape, dynamic_shared_bytes: u32) -> &Arc<dyn Function> {
        let faster = self.on_trial.as_deref().or(self.kept).map(|code| &code.function);
        let fitting = faster.filter(|it| it.check(shape, dynamic_shared_bytes).is_ok());
        fitting.unwrap_or(&self.base.function)
    }
}

impl<'a> Home<'a> {
    fn variants(self) -> &'a Variants {
        let plain = &self.module.variants[self.kernel];
        if self.takes_offset { plain.with_offset.get_or_init(Box::default) } else { plain }
    }

    #[inline]
    pub fn choose(self, launch: &Actual<'_>, is_queued: bool) -> Result<Choice<'a>> {
        let (base, is_watched) = self.base(launch, is_queued)?;
        Ok(match base.automatic.as_ref().filter(|_| is_watched) {
            Some(automatic) => automatic.choose(self, launch, &base.code),
            None => Choice { base: &base.code, kept: None, on_trial: None, probe: None },
        })
    }

    /// The code that this launch would wait for.
    pub fn prepare(self, launch: &Actual<'_>) -> Result<&'a Code> {
        self.base(launch, false).map(|(base, _)| &base.code)
    }

    /// The code that a launch with no constants would wait for.
    pub fn prepare_block(self, block: [u32; 3]) -> Result<&'a Code> {
        self.base_for(block).map(|base| &base.code)
    }

    pub fn warnings(self) -> Vec<Diagnostic> {
        let is_ours = self.compiler().check_process().is_ok();
        let mut warnings = if is_ours { self.variants().explicit.warnings(self) } else { vec![] };
        for warning in self.bases().flat_map(|base| &base.code.warnings) {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        warnings
    }

    pub fn list(self) -> Result<Vec<Variant>> {
        self.compiler().check_process()?;
        let all = self.bases().flat_map(|base| {
            let automatic = base.automatic.iter().flat_map(Automatic::variants);
            [(base.assumed.clone(), VariantState::Requested)].into_iter().chain(automatic)
        });
        let describe = |(facts, state): (Facts, VariantState)| {
            let known = facts.values.iter().chain(&facts.arrays);
            let mut constants: Vec<_> = known.map(|it| it.parameter as usize).collect();
            constants.sort_unstable();
            constants.dedup();
            Variant { block: facts.block, constants, state }
        };
        Ok(all.map(describe).collect())
    }

    fn bases(self) -> impl Iterator<Item = &'a Base> {
        let ours = self.variants();
        [ours].into_iter().chain(ours.with_offset.get().map(Box::as_ref)).flat_map(|variants| {
            let Variants { shapes, general, explicit, .. } = variants;
            let plain = shapes.iter().chain([general]).filter_map(OnceLock::get);
            plain.map(Box::as_ref).chain(explicit.variants())
        })
    }

    /// Also says whether the launch may lead to automatic variants.
    #[inline]
    fn base(self, launch: &Actual<'_>, is_queued: bool) -> Result<(&'a Base, bool)> {
        let found = match self.folds_all() || launch.arguments.iter().any(Argument::is_constant) {
            true => self.variants().explicit.find(self, launch, is_queued)?,
            false => Found::NothingToFold,
        };
        match found {
            Found::Variant(base) => Ok((base, true)),
            Found::NothingToFold => Ok((self.base_for(launch.block)?, true)),
            Found::NoRoom => Ok((self.base_for(launch.block)?, false)),
        }
    }

    #[inline]
    fn base_for(self, block: [u32; 3]) -> Result<&'a Base> {
        let is_general =
            self.module.device.specialize() == Specialize::Off || self.module.is_stepped;
        let block = (!is_general).then_some(block);
        // Another thread may fill an empty slot for another shape just after it is chosen.
        let (slot, assumed) = self.slot(block);
        match slot.get().filter(|base| base.facts.block == assumed) {
            Some(base) => Ok(base),
            None => self.fill_slot(block),
        }
    }

    #[cold]
    fn fill_slot(self, block: Option<[u32; 3]>) -> Result<&'a Base> {
        self.compiler().check_process()?;
        let _filling = lock(&self.variants().filling);
        let (slot, block) = self.slot(block);
        if let Some(base) = slot.get() {
            return Ok(base);
        }
        let base = Base::load(self, Facts::of_block(block))?;
        Ok(slot.get_or_init(|| Box::new(base)))
    }

    /// The slot that holds the code for this shape or is next to, and the shape that it may assume.
    #[inline]
    fn slot(self, block: Option<[u32; 3]>) -> (&'a OnceLock<Box<Base>>, Option<[u32; 3]>) {
        let serves =
            |slot: &&OnceLock<Box<Base>>| slot.get().is_none_or(|it| it.facts.block == block);
        match block.and_then(|_| self.variants().shapes.iter().find(serves)) {
            Some(slot) => (slot, block),
            None => (&self.variants().general, None),
        }
    }

    fn compiler(self) -> &'a Compiler {
        self.module.program.compiler()
    }

    fn folds_all(self) -> bool {
        self.module.device.specialize() == Specialize::All
    }

    fn can_compile(self) -> bool {
        !self.module.is_stepped && self.module.program.can_compile()
    }

    fn job(self, facts: Facts) -> ImageJob {
        let target = self.module.program.target_on(&self.module.device);
        let facts = Facts { takes_offset: self.takes_offset, ..facts };
        self.module.program.image_job(&[self.kernel as u32], target, facts, target.loaded_form())
    }

    /// Whoever fills a shared cache ahead of a job may not know its block shapes. The general code
    /// then serves until the kernel is hot, so that the job starts with no compile.
    fn published(self, facts: &Facts) -> Result<Option<Arc<Image>>> {
        let is_for_shape = facts.block.is_some() && *facts == Facts::of_block(facts.block);
        let is_source = self.module.program.bundle_info().is_none();
        if !(is_for_shape && is_source && self.compiler().has_shared_cache()) {
            return Ok(None);
        }
        let find = |facts| self.compiler().cached_image(self.job(facts), Reach::Shared).transpose();
        find(facts.clone()).or_else(|| find(Facts::default())).transpose()
    }

    /// Asks only this machine.
    fn cached(self, facts: &Facts) -> Option<Arc<Image>> {
        self.compiler().cached_image(self.job(facts.clone()), Reach::Local).ok().flatten()
    }

    fn load(self, image: &Image) -> Result<Code> {
        let Loaded { program, device, .. } = self.module;
        Ok(Code {
            function: program.load(image, 0, device)?,
            static_shared_bytes: image.kernels.first().map_or(0, |it| it.static_shared_bytes),
            uses_runtime: program.unit().uses_runtime(&[self.kernel as u32]),
            warnings: Diagnostic::list(&image.warnings),
        })
    }
}

impl Base {
    fn load(home: Home<'_>, facts: Facts) -> Result<Self> {
        let Loaded { program, device, .. } = home.module;
        if let Some(function) = home.module.foreign_kernel(home.kernel)? {
            let code =
                Code { function, static_shared_bytes: 0, uses_runtime: false, warnings: vec![] };
            return Ok(Self { facts, assumed: Facts::default(), code, automatic: None });
        }
        let loaded = |image: Arc<Image>| home.load(&image).map(|code| (code, image));
        // General code may need more registers than a block of this size can have on a GPU.
        let shape = Shape { grid: [1; 3], block: facts.block.unwrap_or([1; 3]), dimensions: 3 };
        let published = home.published(&facts)?.map(loaded).transpose()?;
        let (code, image) = match published.filter(|(it, _)| it.function.check(&shape, 0).is_ok()) {
            Some(found) => found,
            None => {
                let facts = Facts { takes_offset: home.takes_offset, ..facts.clone() };
                loaded(program.binary(&[home.kernel as u32], device, facts)?)?
            }
        };
        let is_automatic = device.specialize() == Specialize::On && home.can_compile();
        Ok(Self {
            code,
            automatic: is_automatic.then(|| Automatic::new(home, &facts, &image.facts)),
            assumed: image.facts.clone(),
            facts,
        })
    }
}
