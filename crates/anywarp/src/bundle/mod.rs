//! Bundles: a program's code for several targets, in one file that loads with no compiler.
//!
//! `container` is the envelope and `format1` the index, both permanent. They are read into
//! [`Contents`], which is not.

mod container;
mod format1;
mod layouts;
mod load;
mod pack;
mod stored;

use std::sync::Arc;

use anywarp_core::{
    Diagnostic, Facts, FaultSite, HostSymbol, Image, ImageKernel, Target, Unit, cpu_abi, gpu_abi,
};

pub(crate) use self::container::LIMIT_BYTES;
use self::container::{Envelope, damaged};
pub use self::load::BundleInfo;
pub(crate) use self::load::Bundled;
pub use self::pack::BundleOptions;
use self::stored::{Data, Runs, Stores};
use crate::{Error, ErrorKind, Language, Program, Result};

struct Contents {
    /// Such as `anywarp 0.1.0`.
    producer: String,
    language: Language,
    /// What the application must register.
    host_symbols: Vec<HostSymbol>,
    /// One for each value of `__CUDA_ARCH__` that makes a difference. Their bitcode may be empty.
    units: Vec<Arc<Unit>>,
    /// The unit to compile for a device that runs none of the targets.
    portable_unit: Option<usize>,
    targets: Vec<Build>,
}

/// The code for one target.
struct Build {
    /// A later release may name a target that this one does not know.
    target: String,
    abi_version: u32,
    /// The hash of the vendor's math library that the code was made with.
    math_library: Option<String>,
    unit: usize,
    images: Vec<Code>,
    /// For launches with a global offset.
    offset_images: Option<Vec<Code>>,
}

/// An [`Image`], less what its build and unit say.
struct Code {
    block: Option<[u32; 3]>,
    code: Vec<u8>,
    kernels: Vec<Entry>,
    warnings: Vec<Diagnostic>,
}

struct Entry {
    /// For [`Unit::entry`].
    index: u32,
    entry: String,
    static_shared_bytes: u64,
    arena_bytes: u64,
    takes_hidden: bool,
    fault_sites: Vec<FaultSite>,
}

impl Contents {
    fn write(&self) -> Result<Vec<u8>> {
        let refuse = |problem: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Internal, format!("a bundle cannot hold this program: {problem}"))
        };
        let mut data = Data::default();
        let index = format1::Index::store(self, &mut data).map_err(|it| refuse(&it))?;
        let index = serde_json::to_vec(&index).map_err(|it| refuse(&it))?;
        Envelope { version: format1::VERSION, index: &index, data: &data.bytes }.seal()
    }

    /// Also gives the version of the format.
    fn read(bytes: &[u8]) -> Result<(Self, u32)> {
        let Envelope { version, index, data } = Envelope::open(bytes)?;
        let contents: Self = match version {
            format1::VERSION => {
                let index: format1::Index = serde_json::from_slice(index).map_err(damaged)?;
                unpack(&index, data)?
            }
            _ => {
                let newest = format1::VERSION;
                let message = format!(
                    "the bundle is in format {version}, and {PRODUCER} reads formats up to \
                     {newest}; upgrade anywarp, or compile the bundle again with this release"
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        };
        match contents.is_consistent() {
            true => Ok((contents, version)),
            false => Err(damaged("its index contradicts itself")),
        }
    }

    /// The unit that describes the program while no target is chosen.
    fn first_unit(&self) -> usize {
        self.portable_unit.unwrap_or(self.targets[0].unit)
    }

    /// All that the rest of this crate takes for granted of a unit and an image.
    fn is_consistent(&self) -> bool {
        let is_sound =
            |unit: &Arc<Unit>| layouts::are_sound(unit) && unit.runtime_users.is_sorted();
        let has_its_entries = |build: &Build| {
            let mut entries = build
                .images
                .iter()
                .chain(build.offset_images.iter().flatten())
                .flat_map(|image| &image.kernels);
            let unit = self.units.get(build.unit);
            unit.is_some_and(|unit| entries.all(|it| unit.entry(it.index).is_some()))
        };
        !self.targets.is_empty()
            && self.portable_unit.is_none_or(|at| at < self.units.len())
            && self.units.iter().all(is_sound)
            && self.targets.iter().all(has_its_entries)
    }
}

/// An index may name one run of bytes many times, and each gets a copy.
fn unpack(index: &impl Stores<Contents>, data: &[u8]) -> Result<Contents> {
    const MOST_BYTES: u64 = 4 * LIMIT_BYTES;
    let counter = Runs::counting(data);
    index.load(&counter).map_err(damaged)?;
    if counter.total_bytes() > MOST_BYTES {
        let message =
            format!("the bundle unpacks to more than the limit of {} GiB", MOST_BYTES >> 30);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    index.load(&Runs::copying(data)).map_err(damaged)
}

impl Build {
    /// `None` if this release cannot load the code.
    fn known_target(&self) -> Option<Target> {
        Target::parse(&self.target).filter(|&target| self.abi_version == abi_version(target))
    }
}

const PRODUCER: &str = concat!("anywarp ", env!("CARGO_PKG_VERSION"));

/// The hash of the vendor's math library that this machine would compile with.
fn math_library(program: &Program, target: Target) -> Result<Option<String>> {
    let job = program.image_job(&[], target, Facts::default(), target.loaded_form());
    Ok(program.compiler().with_vendor_files(job)?.vendor.math.map(|file| file.digest.to_string()))
}

fn abi_version(target: Target) -> u32 {
    if matches!(target, Target::Cpu(_)) { cpu_abi::VERSION } else { gpu_abi::VERSION }
}

impl Code {
    /// The image is for these entries of its unit, and assumes nothing but a block.
    fn new(image: &Image, entries: &[u32]) -> Self {
        let entry = |(kernel, &index): (&ImageKernel, _)| Entry {
            index,
            entry: kernel.entry.clone(),
            static_shared_bytes: kernel.static_shared_bytes,
            arena_bytes: kernel.arena_bytes,
            takes_hidden: kernel.takes_hidden,
            fault_sites: kernel.fault_sites.clone(),
        };
        Self {
            block: image.facts.block,
            code: image.code.clone(),
            kernels: image.kernels.iter().zip(entries).map(entry).collect(),
            warnings: image.warnings.clone(),
        }
    }

    fn is_for(&self, entries: &[u32], block: Option<[u32; 3]>) -> bool {
        self.block == block && self.kernels.iter().map(|kernel| &kernel.index).eq(entries)
    }

    fn image(&self, target: Target, unit: &Unit, takes_offset: bool) -> Image {
        let kernel = |kernel: &Entry| {
            let declared = unit.entry(kernel.index)?;
            Some(ImageKernel {
                signature: if takes_offset {
                    declared.with_global_offset()
                } else {
                    declared.clone()
                },
                entry: kernel.entry.clone(),
                static_shared_bytes: kernel.static_shared_bytes,
                arena_bytes: kernel.arena_bytes,
                takes_hidden: kernel.takes_hidden,
                fault_sites: kernel.fault_sites.clone(),
            })
        };
        Image {
            target,
            abi_version: abi_version(target),
            facts: Facts { takes_offset, ..Facts::of_block(self.block) },
            code: self.code.clone(),
            kernels: self.kernels.iter().filter_map(kernel).collect(),
            warnings: self.warnings.clone(),
        }
    }
}
