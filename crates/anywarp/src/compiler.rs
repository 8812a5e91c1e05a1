//! The dispatcher: job to key, key to cache, and a miss to the compiler process.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anywarp_cache::{Alias, Built};
use anywarp_core::protocol::{self, Request, Response};
use anywarp_core::{CpuLevel, Digest, Domain, Image, ImageJob, Library, UnitJob};
use anywarp_runtime::Origin;
use serde::Serialize;

use crate::child::{Installation, Process};
use crate::options::Setting;
use crate::vendor::Vendors;
use crate::{Error, ErrorKind, Links, Options, Program, Result, Source, lock};

/// Builds source through the cache, with no device. Clones share one cache and one
/// `anywarp-compiler` process, which starts at the first miss and ends with the last clone.
#[derive(Clone)]
pub struct Compiler(Arc<Shared>);

struct Shared {
    origin: Origin,
    cache: anywarp_cache::Cache,
    host_level: Option<CpuLevel>,
    configured_path: Option<Setting>,
    time_limit: Duration,
    installation: OnceLock<Installation>,
    process: Mutex<Option<Process>>,
    compilations: AtomicU64,
    vendors: Vendors,
}

impl Compiler {
    /// Checks the options. Nothing is read or started yet.
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            origin: Origin::here(),
            cache: anywarp_cache::Cache::new(options.resolve_cache_directory()),
            host_level: options.resolve_cpu_level()?,
            configured_path: options.resolve_compiler(),
            time_limit: options.resolve_compile_time_limit(),
            installation: OnceLock::new(),
            process: Mutex::new(None),
            compilations: AtomicU64::new(0),
            vendors: Vendors::default(),
        })))
    }

    /// Parses and checks a source just as it is, or finds the result in the cache.
    pub(crate) fn build_unit(&self, mut source: Source) -> Result<Program> {
        let (own_key, host_symbols) = (source.key.take(), source.links.addresses());
        let job = self.unit_job(source)?;
        let (name, domain) = (job.path.display().to_string(), job.domain);
        let links = own_key.as_ref().map(|_| digest(&job.links)).transpose()?;
        let request = Request::Unit(job);
        let key = self.key(&request)?;
        let unit = self.0.cache.unit(key, || match self.compile(&request)? {
            Built { value: Response::Unit(unit, manifest), keep } => {
                Ok(Built { value: (unit, manifest), keep })
            }
            _ => Err(wrong_answer()),
        })?;
        if let Some((own_key, links)) = own_key.zip(links) {
            let alias = Alias { unit: key, domain, links, name: name.clone() };
            self.0.cache.set_alias(self.own_key(&own_key)?, &alias);
        }
        Ok(Program::new(self.clone(), unit, name, host_symbols))
    }

    /// The program that was last built from a source with this [`Source::key`], so that you need
    /// not generate that source again. It is `None` unless that source had equal `links`, the files
    /// that it included are unchanged, and the compiler is the same.
    pub fn lookup(&self, key: impl AsRef<[u8]>, links: &Links) -> Result<Option<Program>> {
        let Some(alias) = self.0.cache.alias(self.own_key(key.as_ref())?) else { return Ok(None) };
        let Ok(unit) = self.0.cache.unit(alias.unit, || Err(())) else { return Ok(None) };
        let resolved = match self.resolve(links, alias.domain) {
            // They are for the other of the host and the device, so they are not the same links.
            Err(error)
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidOption) =>
            {
                return Ok(None);
            }
            resolved => resolved?,
        };
        let program = || Program::new(self.clone(), unit, alias.name, links.addresses());
        Ok((digest(&resolved)? == alias.links).then(program))
    }

    /// How many jobs have missed the cache and gone to the compiler process. A source is one job,
    /// and so is each library and each variant of a kernel. It is 0 while all have been hits.
    pub fn compilations(&self) -> u64 {
        self.0.compilations.load(Ordering::Relaxed)
    }

    pub(crate) fn is_installed(&self) -> bool {
        self.installation().is_ok()
    }

    pub(crate) fn host_level(&self) -> Option<CpuLevel> {
        self.0.host_level
    }

    pub(crate) fn unit_job(&self, source: Source) -> Result<UnitJob> {
        let links = self.resolve(&source.links, source.domain())?;
        source.into_job(links)
    }

    /// `job` has no runtime library, which is fetched only on a miss.
    pub(crate) fn image(&self, job: ImageJob) -> Result<Arc<Image>> {
        let request = Request::Image(self.with_vendor_files(job)?);
        self.0.cache.image(self.key(&request)?, || {
            let Request::Image(job) = request else { return Err(wrong_answer()) };
            match self.compile(&Request::Image(self.with_runtime(job)?))? {
                Built { value: Response::Image(image), keep } => Ok(Built { value: image, keep }),
                _ => Err(wrong_answer()),
            }
        })
    }

    pub(crate) fn with_vendor_files(&self, job: ImageJob) -> Result<ImageJob> {
        Ok(ImageJob { vendor: self.0.vendors.files(job.target, job.emit)?, ..job })
    }

    pub(crate) fn with_runtime(&self, job: ImageJob) -> Result<ImageJob> {
        if !job.unit.uses_runtime(&job.kernels) {
            return Ok(job);
        }
        let request = Request::Runtime(job.target);
        let runtime =
            self.0.cache.runtime(self.key(&request)?, || match self.compile(&request)? {
                Built { value: Response::Library(value, _), keep } => Ok(Built { value, keep }),
                _ => Err(wrong_answer()),
            })?;
        Ok(ImageJob { runtime: Some(Library::clone(&runtime)), ..job })
    }

    fn resolve(&self, links: &Links, domain: Domain) -> Result<anywarp_core::Links> {
        links.resolve(domain, |source| {
            let request = Request::Library(source.library_job(domain)?);
            let parse = || match self.compile(&request)? {
                Built { value: Response::Library(library, manifest), keep } => {
                    Ok(Built { value: (library, manifest), keep })
                }
                _ => Err(wrong_answer()),
            };
            Ok(Library::clone(&*self.0.cache.library(self.key(&request)?, parse)?))
        })
    }

    /// Comes before taking any lock: in a forked child, a thread that is gone may hold it.
    pub(crate) fn check_process(&self) -> Result<()> {
        self.0.origin.check().map_err(Error::from_runtime)
    }

    fn key(&self, job: &impl Serialize) -> Result<Digest> {
        self.check_process()?;
        let identity = self.installation()?.identity;
        digest(&(protocol::Greeting::current(), identity, job))
    }

    /// The text keeps it apart from every request, which starts with a small number.
    fn own_key(&self, key: &[u8]) -> Result<Digest> {
        self.key(&("a key that an embedder has chosen", key))
    }

    fn installation(&self) -> Result<&Installation> {
        if let Some(installation) = self.0.installation.get() {
            return Ok(installation);
        }
        let found = Installation::find(self.0.configured_path.as_ref())?;
        Ok(self.0.installation.get_or_init(|| found))
    }

    pub(crate) fn compile(&self, request: &Request) -> Result<Built<Response>> {
        let mut slot = lock(&self.0.process);
        let started = Instant::now();
        self.0.compilations.fetch_add(1, Ordering::Relaxed);
        // The process goes back only after an answer, so the job after a failure gets a new one.
        let mut process = match slot.take().and_then(Process::if_running) {
            Some(process) => process,
            None => Process::start(self.installation()?, self.0.time_limit)?,
        };
        let response = process.ask(request)?;
        let keep = process.matches_identity();
        *slot = Some(process);
        tracing::info!(job = %describe(request), elapsed = ?started.elapsed(), "compiled");
        match response {
            Response::Failed(error) => Err(Error::from_compiler(&error)),
            value => Ok(Built { value, keep }),
        }
    }
}

fn digest(value: &impl Serialize) -> Result<Digest> {
    Digest::of_value(value).map_err(|error| {
        Error::new(ErrorKind::Internal, format!("cannot derive a cache key: {error}"))
    })
}

fn describe(request: &Request) -> String {
    match request {
        Request::Unit(job) => job.path.display().to_string(),
        Request::Image(job) => {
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

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("compilations", &self.compilations())
            .finish_non_exhaustive()
    }
}
