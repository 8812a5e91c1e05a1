//! What a compiler's clones and its background thread share: keys, the cache, and the processes.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anywarp_cache::{Built, Cache};
use anywarp_core::protocol::{self, Request, Response};
use anywarp_core::rust::Rustc;
use anywarp_core::{Digest, Image, ImageJob, Language, Library, UnitJob, VendorFile, VendorFiles};
use anywarp_runtime::Origin;
use serde::Serialize;

use crate::child::{Installation, Limits, Pool, Priority};
use crate::options::Setting;
use crate::vendor::Vendors;
use crate::{Error, ErrorKind, Options, Result};

pub(super) struct Engine {
    pub origin: Origin,
    pub cache: Cache,
    pub vendors: Vendors,
    pub foreground: Lane,
    /// Has a process of its own, so that a foreground job never queues behind it.
    pub background: Lane,
    configured_path: Option<Setting>,
    installation: OnceLock<Installation>,
    rustc: OnceLock<Rustc>,
}

pub(super) struct Lane {
    pub pool: Pool,
    pub compilations: AtomicU64,
}

impl Engine {
    pub fn new(options: &Options, jobs: Option<NonZeroUsize>) -> Result<Self> {
        let limits = Limits {
            time: options.resolve_compile_time_limit(),
            bytes: options.resolve_compile_bytes()?,
        };
        let lane = |most, priority| Lane {
            pool: Pool::new(most, priority, limits),
            compilations: AtomicU64::new(0),
        };
        Ok(Self {
            origin: Origin::here(),
            cache: Cache::new(options.resolve_cache()?),
            vendors: Vendors::default(),
            foreground: lane(jobs, Priority::Normal),
            background: lane(Some(NonZeroUsize::MIN), Priority::Low),
            configured_path: options.resolve_compiler(),
            installation: OnceLock::new(),
            rustc: OnceLock::new(),
        })
    }

    pub fn installation(&self) -> Result<&Installation> {
        if let Some(installation) = self.installation.get() {
            return Ok(installation);
        }
        let found = Installation::find(self.configured_path.as_ref(), &self.cache)?;
        Ok(self.installation.get_or_init(|| found))
    }

    /// `purpose` keeps the keys of different things apart.
    pub fn key(&self, purpose: &str, job: &impl Serialize) -> Result<Digest> {
        self.origin.check().map_err(Error::from_runtime)?;
        digest(&(protocol::Greeting::current(), self.installation()?.identity, purpose, job))
    }

    /// A front end never learns the working directory. What it finds there is in the manifest, so
    /// processes in different directories can share an entry.
    pub fn parse_key(&self, purpose: &str, job: &mut UnitJob) -> Result<Digest> {
        if job.language == Language::Rust {
            // Where rustc is installed makes no difference either.
            let version = self.rustc()?.version.clone();
            job.options.rust.get_or_insert_default().rustc = Rustc { version, ..Rustc::default() };
        }
        let directory = std::mem::take(&mut job.working_directory);
        let key = self.key(purpose, job);
        job.working_directory = directory;
        key
    }

    /// Adds what the compiler needs for a job that has its key, and no key holds.
    pub fn with_tools(&self, mut job: UnitJob) -> Result<UnitJob> {
        let Some(inputs) = &mut job.options.rust else { return Ok(job) };
        inputs.rustc = self.rustc()?.clone();
        if inputs.crates.is_empty() {
            let request = Request::RustToolkit(inputs.rustc.clone());
            let key = self.key("rust toolkit", &inputs.rustc.version)?;
            let toolkit =
                self.cache.runtime(key, || self.compile_library(&request, &self.foreground));
            inputs.toolkit = Some(Arc::unwrap_or_clone(toolkit?));
        }
        Ok(job)
    }

    fn rustc(&self) -> Result<&Rustc> {
        if let Some(rustc) = self.rustc.get() {
            return Ok(rustc);
        }
        self.origin.check().map_err(Error::from_runtime)?;
        let found = crate::rustc::find(&self.cache)?;
        Ok(self.rustc.get_or_init(|| found))
    }

    fn compile_library(&self, request: &Request, lane: &Lane) -> Result<Built<Library>> {
        match self.compile(request, lane)? {
            Built { value: Response::Library(value, _), keep } => Ok(Built { value, keep }),
            _ => Err(wrong_answer()),
        }
    }

    /// Fills in the job's vendor files, which count by their contents, wherever they are installed.
    pub fn image_key(&self, job: &mut ImageJob) -> Result<Digest> {
        let files = self.vendors.files(job.target, job.emit)?;
        let VendorFiles { math, assembler } = &files;
        let contents = |file: &Option<VendorFile>| file.as_ref().map(|file| file.digest);
        let key = self.key("image", &(&*job, contents(math), contents(assembler)));
        job.vendor = files;
        key
    }

    pub fn compile_image(&self, job: ImageJob, lane: &Lane) -> Result<Built<Image>> {
        match self.compile(&Request::Image(self.with_runtime(job, lane)?), lane)? {
            Built { value: Response::Image(value), keep } => Ok(Built { value, keep }),
            _ => Err(wrong_answer()),
        }
    }

    pub fn with_runtime(&self, job: ImageJob, lane: &Lane) -> Result<ImageJob> {
        if !job.unit.uses_runtime(&job.kernels) {
            return Ok(job);
        }
        let request = Request::Runtime(job.target);
        let build = || self.compile_library(&request, lane);
        let key = self.key("runtime", &job.target)?;
        let runtime = match std::ptr::eq(lane, &self.background) {
            true => self.cache.background_runtime(key, build)?,
            false => self.cache.runtime(key, build)?,
        };
        Ok(ImageJob { runtime: Some(Arc::<Library>::unwrap_or_clone(runtime)), ..job })
    }

    pub fn compile(&self, request: &Request, lane: &Lane) -> Result<Built<Response>> {
        self.origin.check().map_err(Error::from_runtime)?;
        let started = Instant::now();
        lane.compilations.fetch_add(1, Ordering::Relaxed);
        let built = lane.pool.ask(self.installation()?, &self.cache, request)?;
        tracing::info!(job = %describe(request), elapsed = ?started.elapsed(), "compiled");
        match built.value {
            Response::Failed(error) => Err(Error::from_compiler(&error)),
            _ => Ok(built),
        }
    }
}

pub(super) fn digest(value: &impl Serialize) -> Result<Digest> {
    Digest::of_value(value).map_err(|error| {
        Error::new(ErrorKind::Internal, format!("cannot derive a cache key: {error}"))
    })
}

fn describe(request: &Request) -> String {
    match request {
        Request::Unit(job) => job.path.display().to_string(),
        Request::Image(job) | Request::Explain(job) => {
            let kernels = job.kernels.iter().filter_map(|&at| job.unit.entry(at));
            let names: Vec<_> = kernels.map(|kernel| kernel.name.as_str()).collect();
            format!("{} for {} with {:?}", names.join(", "), job.target, job.facts)
        }
        Request::Library(job) => job.path.display().to_string(),
        Request::Runtime(target) => format!("the device runtime library for {target}"),
        Request::RustToolkit(_) => "anywarp-device".into(),
        Request::Reflect { request, .. } => describe(request),
    }
}

pub(crate) fn wrong_answer() -> Error {
    Error::new(ErrorKind::Compiler, "anywarp-compiler answered a different kind of job")
}
