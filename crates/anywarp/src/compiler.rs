//! The dispatcher: job to key, key to cache, and a miss to a compiler process.

mod engine;
mod workers;

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub(crate) use anywarp_cache::Reach;
use anywarp_cache::{Alias, Built, Parse};
use anywarp_core::protocol::{Request, Response};
use anywarp_core::{CpuLevel, Digest, Domain, Image, ImageJob, Library, UnitJob};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, ErrorKind, Links, Options, Program, Result, Source};
pub(crate) use engine::wrong_answer;
use engine::{Engine, digest};
use workers::Workers;

/// Builds source through the cache, with no device. Clones share one cache and one pool of
/// `anywarp-compiler` processes, which start at misses and end with the last clone. Threads may
/// compile side by side, and those that need the same code cause one compile.
#[derive(Clone)]
pub struct Compiler(Arc<Shared>);

struct Shared {
    /// Background work holds only this, and so keeps nothing else alive.
    engine: Arc<Engine>,
    host_level: Option<CpuLevel>,
    tasks: Workers,
    background: Workers,
}

impl Compiler {
    /// Checks the options. Nothing is read or started yet.
    pub fn new(options: &Options) -> Result<Self> {
        let jobs = options.resolve_compile_jobs()?;
        Ok(Self(Arc::new(Shared {
            engine: Arc::new(Engine::new(options, jobs)?),
            host_level: options.resolve_cpu_level()?,
            tasks: Workers::new("anywarp-task", jobs),
            background: Workers::new("anywarp-background", Some(NonZeroUsize::MIN)),
        })))
    }

    /// Parses and checks a source just as it is, or finds the result in the cache.
    pub(crate) fn build_unit(&self, mut source: Source) -> Result<Program> {
        let (own_key, host_symbols) = (source.key.take(), source.links.addresses());
        let (job, way) = self.linked_job(source)?;
        let (name, domain) = (job.path.display().to_string(), job.domain);
        let (links, directory) = (digest(&job.links)?, PathBuf::from(&job.working_directory));
        let key = digest(&(way, links))?;
        let parse = Parse { key, way, directory: &directory };
        let unit = self.0.engine.cache.unit(parse, || {
            match self.compile(&Request::Unit(self.0.engine.with_tools(job)?))? {
                Built { value: Response::Unit(unit, manifest), keep } => {
                    Ok(Built { value: (unit, manifest), keep })
                }
                _ => Err(wrong_answer()),
            }
        })?;
        if let Some(own_key) = own_key {
            let alias = Alias { unit: key, way, domain, links, name: name.clone() };
            self.0.engine.cache.set_alias(self.own_key(&own_key)?, &alias);
        }
        Ok(Program::new(self.clone(), unit, name, host_symbols))
    }

    /// The program that was last built from a source with this [`Source::key`], so that you need
    /// not generate that source again. It is `None` unless that source had equal `links`, the files
    /// that it included are unchanged, and the compiler is the same. Relative paths to those files
    /// start from the present working directory.
    pub fn lookup(&self, key: impl AsRef<[u8]>, links: &Links) -> Result<Option<Program>> {
        let cache = &self.0.engine.cache;
        let Some(alias) = cache.alias(self.own_key(key.as_ref())?) else { return Ok(None) };
        let parse = Parse { key: alias.unit, way: alias.way, directory: Path::new(".") };
        let Some(unit) = cache.stored_unit(parse) else { return Ok(None) };
        let resolved = match self.resolve(links, alias.domain, alias.way) {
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

    /// How many jobs have missed the cache and gone to a compiler process, but for those in the
    /// background. A source is one job, and so is each library and each variant of a kernel. It is 0
    /// while all have been hits.
    pub fn compilations(&self) -> u64 {
        self.0.engine.foreground.compilations.load(Ordering::Relaxed)
    }

    /// How many jobs automatic specialisation has sent to a compiler process, while launches went on.
    pub fn background_compilations(&self) -> u64 {
        self.0.engine.background.compilations.load(Ordering::Relaxed)
    }

    pub(crate) fn is_installed(&self) -> bool {
        self.0.engine.installation().is_ok()
    }

    pub(crate) fn has_shared_cache(&self) -> bool {
        self.0.engine.cache.has_shared_tier()
    }

    pub(crate) fn host_level(&self) -> Option<CpuLevel> {
        self.0.host_level
    }

    pub(crate) fn unit_job(&self, source: Source) -> Result<UnitJob> {
        self.0.engine.with_tools(self.linked_job(source)?.0)
    }

    /// `job` has no runtime library, which is fetched only on a miss, and no vendor files.
    pub(crate) fn image(&self, mut job: ImageJob) -> Result<Arc<Image>> {
        let engine = &self.0.engine;
        let key = engine.image_key(&mut job)?;
        engine.cache.image(key, &job, || engine.compile_image(job.clone(), &engine.foreground))
    }

    /// Like [`image`](Self::image), but neither compiles nor waits for whoever does.
    pub(crate) fn cached_image(
        &self,
        mut job: ImageJob,
        reach: Reach,
    ) -> Result<Option<Arc<Image>>> {
        let key = self.0.engine.image_key(&mut job)?;
        Ok(self.0.engine.cache.stored_image(key, &job, reach))
    }

    /// Queues a job for a process of low priority, which nothing ever waits for. `done` runs on
    /// another thread. It is dropped instead if the job cannot be queued, or is still queued when the
    /// last clone of this compiler goes; so it should hold no clone.
    pub(crate) fn image_in_background(
        &self,
        mut job: ImageJob,
        done: impl FnOnce(Result<Arc<Image>>) + Send + 'static,
    ) {
        let engine = Arc::clone(&self.0.engine);
        let work = move || {
            done(engine.image_key(&mut job).and_then(|key| {
                engine.cache.background_image(key, || engine.compile_image(job, &engine.background))
            }));
        };
        if let Err(error) = self.check_process().and_then(|()| self.0.background.add(work)) {
            tracing::debug!(%error, "cannot compile in the background");
        }
    }

    /// Runs work that may compile, on one of as many threads as the pool has places.
    pub(crate) fn on_worker(&self, work: impl FnOnce() + Send + 'static) -> Result<()> {
        self.check_process()?;
        self.0.tasks.add(work)
    }

    /// The key of what is remembered about `subject` under this compiler.
    pub(crate) fn record_key(&self, subject: &impl Serialize) -> Result<Digest> {
        self.0.engine.key("record", subject)
    }

    /// Reads the disk each time.
    pub(crate) fn record<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        self.check_process().ok().and_then(|()| self.0.engine.cache.record(key))
    }

    /// Replaces the record on this machine's disk, if that can be written.
    pub(crate) fn set_record(&self, key: Digest, value: &impl Serialize) {
        if self.check_process().is_ok() {
            self.0.engine.cache.set_record(key, value);
        }
    }

    pub(crate) fn with_vendor_files(&self, job: ImageJob) -> Result<ImageJob> {
        Ok(ImageJob { vendor: self.0.engine.vendors.files(job.target, job.emit)?, ..job })
    }

    pub(crate) fn with_runtime(&self, job: ImageJob) -> Result<ImageJob> {
        self.0.engine.with_runtime(job, &self.0.engine.foreground)
    }

    /// Past the cache.
    pub(crate) fn compile(&self, request: &Request) -> Result<Built<Response>> {
        self.0.engine.compile(request, &self.0.engine.foreground)
    }

    /// Comes before taking any lock: in a forked child, a thread that is gone may hold it.
    pub(crate) fn check_process(&self) -> Result<()> {
        self.0.engine.origin.check().map_err(Error::from_runtime)
    }

    /// Also gives the key of the job without its links, which names its way.
    fn linked_job(&self, mut source: Source) -> Result<(UnitJob, Digest)> {
        let links = std::mem::take(&mut source.links);
        let mut job = source.into_job(Default::default())?;
        let way = self.0.engine.parse_key("unit", &mut job)?;
        job.links = self.resolve(&links, job.domain, way)?;
        Ok((job, way))
    }

    fn resolve(&self, links: &Links, domain: Domain, way: Digest) -> Result<anywarp_core::Links> {
        links.resolve(domain, |source| {
            let mut job = source.library_job(domain)?;
            let key = self.0.engine.parse_key("library", &mut job)?;
            let directory = &PathBuf::from(&job.working_directory);
            let build = || match self.compile(&Request::Library(self.0.engine.with_tools(job)?))? {
                Built { value: Response::Library(library, manifest), keep } => {
                    Ok(Built { value: (library, manifest), keep })
                }
                _ => Err(wrong_answer()),
            };
            let library = self.0.engine.cache.library(Parse { key, way, directory }, build)?;
            Ok(Library::clone(&library))
        })
    }

    fn own_key(&self, key: &[u8]) -> Result<Digest> {
        self.0.engine.key("an embedder's key", &key)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.engine.origin.check().is_ok() {
            self.background.cancel();
            self.engine.background.pool.close();
            self.engine.foreground.pool.close();
            self.engine.cache.leave_ways();
        }
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("compilations", &self.compilations())
            .finish_non_exhaustive()
    }
}
