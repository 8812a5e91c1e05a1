//! Libraries: files that are imported once, and stored for any number of units to link.

use ::object::read::archive::ArchiveFile;
use anywarp_core::{CompileError, Domain, Language, Library, Location, Manifest, UnitJob};
use anywarp_llvm::{Context, Module};
use serde::{Deserialize, Serialize};

use crate::object::{Interface, Object, exports};
use crate::stages::Stages;

/// What [`Library::contents`] holds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contents {
    pub domain: Domain,
    pub file: String,
    /// Whether a member is linked only if it is needed. If not, there is exactly one.
    pub is_archive: bool,
    pub members: Vec<Member>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Member {
    #[serde(with = "serde_bytes")]
    bitcode: Vec<u8>,
    interface: Interface,
    pub exports: Vec<String>,
}

impl Member {
    fn store(Object { module, interface }: Object<'_>) -> Self {
        Self { bitcode: module.to_bitcode(), exports: exports(&module), interface }
    }

    pub fn load(self, context: &Context) -> Result<Object<'_>, CompileError> {
        let module = Module::parse(context, &self.bitcode, &self.interface.file);
        Ok(Object { module: module.map_err(CompileError::internal)?, interface: self.interface })
    }
}

impl Contents {
    pub fn read(library: &Library, domain: Domain) -> Result<Self, CompileError> {
        let contents: Self = postcard::from_bytes(&library.contents)
            .map_err(|error| CompileError::internal(format!("a library is damaged: {error}")))?;
        if contents.domain != domain {
            let (built, used) = match domain {
                Domain::Device => ("host functions", "kernels"),
                Domain::Host => ("kernels", "host functions"),
            };
            let message = format!("this library was built for {built}, but is linked with {used}");
            return Err(CompileError::invalid(Some(whole(&contents.file)), message));
        }
        Ok(contents)
    }
}

pub(crate) fn whole(file: &str) -> Location {
    Location { file: file.into(), line: 0, column: 0 }
}

pub(crate) fn is_archive(job: &UnitJob) -> bool {
    let signatures = [::object::archive::MAGIC, ::object::archive::THIN_MAGIC];
    job.language == Language::LlvmIr && signatures.iter().any(|it| job.source.starts_with(it))
}

pub(crate) fn build(job: &UnitJob, stages: &Stages) -> Result<(Library, Manifest), CompileError> {
    let file = job.path.to_string_lossy().into_owned();
    if job.links != Default::default() {
        let message = "a library cannot have libraries, runtime functions or host symbols";
        return Err(CompileError::invalid(Some(whole(&file)), message));
    }
    let (mut members, mut warnings, mut manifest) = (Vec::new(), Vec::new(), Manifest::default());
    let mut add = |job: &UnitJob| {
        let context = Context::default();
        let imported = crate::import_file(&context, job, true, stages)?;
        members.push(Member::store(imported.object));
        warnings.extend(imported.warnings);
        manifest.dependencies.extend(imported.manifest.dependencies);
        Ok(())
    };
    let is_archive = is_archive(job);
    if is_archive { for_each_member(job, &file, add) } else { add(job) }?;
    let contents = Contents { domain: job.domain, file, is_archive, members };
    let contents = postcard::to_stdvec(&contents).map_err(CompileError::internal)?;
    Ok((Library { contents, warnings }, manifest))
}

fn for_each_member(
    job: &UnitJob,
    file: &str,
    mut visit: impl FnMut(&UnitJob) -> Result<(), CompileError>,
) -> Result<(), CompileError> {
    crate::frontend::check_size(&job.source, &whole(file))?;
    let damaged =
        |error| CompileError::invalid(Some(whole(file)), format!("damaged archive: {error}"));
    let archive = ArchiveFile::parse(&job.source[..]).map_err(damaged)?;
    if archive.is_thin() {
        let message = "a thin archive holds no code; make it again without `T` or `--thin`";
        return Err(CompileError::unsupported(Some(whole(file)), message));
    }
    for member in archive.members() {
        let member = member.map_err(damaged)?;
        let path = format!("{file}({})", String::from_utf8_lossy(member.name()));
        let source = member.data(&job.source[..]).map_err(damaged)?;
        // Bitcode is bare, or in the wrapper that Apple's tools write.
        if !source.starts_with(b"BC\xC0\xDE") && !source.starts_with(b"\xDE\xC0\x17\x0B") {
            let message = "this member is not LLVM bitcode; compile it with `-emit-llvm`";
            return Err(CompileError::unsupported(Some(whole(&path)), message));
        }
        visit(&UnitJob {
            language: job.language,
            path: path.into(),
            working_directory: job.working_directory.clone(),
            source: source.into(),
            options: job.options.clone(),
            domain: job.domain,
            links: Default::default(),
        })?;
    }
    Ok(())
}
