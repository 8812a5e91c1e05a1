//! Source code, with the options that it is compiled with.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anywarp_core::{Define, Domain, SourceOptions, UnitJob, limits};

use crate::{Error, ErrorKind, Language, Links, Result};

/// Source code and its options. Source is bytes, and is never decoded.
#[derive(Clone)]
#[must_use]
pub struct Source {
    language: Language,
    path: PathBuf,
    code: Vec<u8>,
    options: SourceOptions,
    domain: Domain,
    pub(crate) links: Links,
    pub(crate) key: Option<Vec<u8>>,
}

impl Source {
    /// Source in the given language. C and C++ are for the host, and the others for a device.
    pub fn new(language: Language, code: impl Into<Vec<u8>>) -> Self {
        let path = match language {
            Language::Cuda => "source.cu",
            Language::Hip => "source.hip",
            Language::OpenCl => "source.cl",
            Language::LlvmIr => "source.ll",
            Language::C => "source.c",
            Language::Cpp => "source.cpp",
            _ => "source",
        };
        let domain = if is_for_host(language) { Domain::Host } else { Domain::Device };
        Self {
            language,
            path: path.into(),
            code: code.into(),
            options: SourceOptions::default(),
            domain,
            links: Links::new(),
            key: None,
        }
    }

    /// CUDA C++ device code.
    pub fn cuda(code: impl Into<Vec<u8>>) -> Self {
        Self::new(Language::Cuda, code)
    }

    /// HIP device code.
    pub fn hip(code: impl Into<Vec<u8>>) -> Self {
        Self::new(Language::Hip, code)
    }

    /// OpenCL C.
    pub fn opencl(code: impl Into<Vec<u8>>) -> Self {
        Self::new(Language::OpenCl, code)
    }

    /// LLVM IR, as text or as bitcode. A library may also be an archive of bitcode.
    pub fn llvm_ir(code: impl Into<Vec<u8>>) -> Self {
        Self::new(Language::LlvmIr, code)
    }

    /// C, for the host.
    pub fn c(code: impl Into<Vec<u8>>) -> Self {
        Self::new(Language::C, code)
    }

    /// C++, for the host.
    pub fn cpp(code: impl Into<Vec<u8>>) -> Self {
        Self::new(Language::Cpp, code)
    }

    /// Reads a file, whose extension gives its language: `.cu`, `.hip`, `.cl`, `.ll`, `.bc`, `.a`,
    /// `.c`, or `.cpp`, `.cc` or `.cxx`.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            Some("cu") => Language::Cuda,
            Some("hip") => Language::Hip,
            Some("cl") => Language::OpenCl,
            Some("ll" | "bc" | "a") => Language::LlvmIr,
            Some("c") => Language::C,
            Some("cpp" | "cc" | "cxx") => Language::Cpp,
            _ => {
                let message = format!(
                    "cannot tell the language of {}: its name does not end in .cu, .hip, .cl, .ll, \
                     .bc, .a, .c or .cpp",
                    path.display()
                );
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        };
        Self::file_as(path, language)
    }

    /// Reads a file in the given language, whatever its extension.
    pub fn file_as(path: impl AsRef<Path>, language: Language) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |error: io::Error| {
            Error::new(ErrorKind::Io, format!("cannot read {}: {error}", path.display()))
        };
        let file = File::open(path).map_err(unreadable)?;
        check_size(path, file.metadata().map_err(unreadable)?.len())?;
        // A pipe or device has no length to check beforehand.
        let mut code = Vec::new();
        file.take(limits::SOURCE_BYTES + 1).read_to_end(&mut code).map_err(unreadable)?;
        check_size(path, code.len() as u64)?;
        Ok(Self::new(language, code).path(path))
    }

    /// Names the source in messages. `#include "..."` looks beside this path, which need not exist.
    pub fn path(self, path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..self }
    }

    /// Defines a macro, as `-D name=value` does. Plain `-D name` is the value `"1"`.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.defines.push(Define { name: name.into(), value: Some(value.into()) });
        self
    }

    /// Adds a directory to the end of the `#include` search, as `-I` does.
    pub fn include_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.options.include_directories.push(directory.into().into());
        self
    }

    /// Sets the language standard, such as `c++20` or `CL1.2`.
    pub fn standard(mut self, standard: impl Into<String>) -> Self {
        self.options.standard = Some(standard.into());
        self
    }

    /// Sets the value of `__CUDA_ARCH__`. The default is 890.
    pub fn cuda_arch(mut self, arch: u32) -> Self {
        self.options.cuda_arch = Some(arch);
        self
    }

    /// Allows faster, less accurate floating-point arithmetic.
    pub fn fast_math(mut self, fast_math: bool) -> Self {
        self.options.fast_math = fast_math;
        self
    }

    /// Computes `double` as `float` in kernels, on every target. A `double` stays eight bytes in
    /// memory. Set on the main source, it also holds for the libraries.
    pub fn double_as_float(mut self, double_as_float: bool) -> Self {
        self.options.double_as_float = double_as_float;
        self
    }

    /// Makes LLVM IR plain functions for the host, with its C ABI, as C and C++ always are.
    pub fn for_host(self) -> Self {
        Self { domain: Domain::Host, ..self }
    }

    /// Links a library, which is another `Source`, or all that a [`Links`] holds. Each call adds to
    /// the ones before. A library is compiled for where this source runs.
    pub fn link(mut self, links: impl Into<Links>) -> Self {
        self.links.append(links.into());
        self
    }

    /// Stores the built program under a key of your own too, for
    /// [`Compiler::lookup`](crate::Compiler::lookup). The key must cover all that decides this
    /// source's code and options, including your own program's name and version.
    pub fn key(self, key: impl Into<Vec<u8>>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    pub(crate) fn domain(&self) -> Domain {
        self.domain
    }

    /// The job that parses this source as a library of a unit in `domain`.
    pub(crate) fn library_job(&self, domain: Domain) -> Result<UnitJob> {
        let problem = if !self.links.is_empty() || self.key.is_some() {
            "links and a key belong on the source that it is linked to"
        } else if (self.domain, domain) == (Domain::Host, Domain::Device) {
            "it is host code, which kernels cannot link"
        } else {
            return Self { domain, ..self.clone() }.into_job(Default::default());
        };
        let message = format!("cannot link {}: {problem}", self.path.display());
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    pub(crate) fn into_job(self, links: anywarp_core::Links) -> Result<UnitJob> {
        let suits_host = is_for_host(self.language) || self.language == Language::LlvmIr;
        if self.domain == Domain::Host && !suits_host {
            let path = self.path.display();
            let message = format!("{path} is device code; host code is C, C++ or LLVM IR");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        check_size(&self.path, self.code.len() as u64)?;
        let directories = self.options.include_directories.iter().map(Path::new);
        // The working directory is part of the key, so leave it out where it changes nothing.
        let working_directory = if directories.chain([&*self.path]).all(Path::is_absolute) {
            PathBuf::from("/")
        } else {
            std::env::current_dir().map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot find the working directory: {error}"))
            })?
        };
        Ok(UnitJob {
            language: self.language,
            path: self.path.into(),
            working_directory: working_directory.into(),
            source: self.code,
            options: self.options,
            domain: self.domain,
            links,
        })
    }
}

fn is_for_host(language: Language) -> bool {
    matches!(language, Language::C | Language::Cpp)
}

fn check_size(path: &Path, bytes: u64) -> Result<()> {
    if bytes <= limits::SOURCE_BYTES {
        return Ok(());
    }
    let (path, limit) = (path.display(), limits::SOURCE_BYTES >> 20);
    Err(Error::new(ErrorKind::Limit, format!("{path} is larger than the limit of {limit} MiB")))
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("language", &self.language)
            .field("path", &self.path)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
