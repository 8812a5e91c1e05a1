//! What a compiler's clones and its background thread share: keys, the cache, and the processes.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use anywarp_cache::{Built, Cache};
use anywarp_core::protocol::{self, Request, Response};
use anywarp_core::{Digest, Image, ImageJob, Library, UnitJob, VendorFile, VendorFiles};
use anywarp_runtime::Origin;
use serde::Serialize;

use crate::child::{Installation, Pool, Priority};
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
}

pub(super) struct Lane {
    pub pool: Pool,
    pub compilations: AtomicU64,
}

impl Engine {
    pub fn new(options: &Options, jobs: Option<NonZeroUsize>) -> Result<Self> {
        let time_limit = options.resolve_compile_time_limit();
        let lane = |most, priority| Lane {
            pool: Pool::new(most, priority, time_limit),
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
        let directory = std::mem::take(&mut job.working_directory);
        let key = self.key(purpose, job);
        job.working_directory = directory;
        key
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
        let build = || match self.compile(&request, lane)? {
            Built { value: Response::Library(value, _), keep } => Ok(Built { value, keep }),
            _ => Err(wrong_answer()),
        };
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
        Request::Reflect { request, .. } => describe(request),
    }
}

pub(crate) fn wrong_answer() -> Error {
    Error::new(ErrorKind::Compiler, "anywarp-compiler answered a different kind of job")
}
