//! Source code, with the options that it is compiled with.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anywarp_core::{Define, Domain, SourceOptions, Switch, UnitJob, limits, rust};

use crate::{Error, ErrorKind, Language, Links, Result, bundle, flags};

/// Source code and its options. Source is bytes, and is never decoded.
#[derive(Clone)]
#[must_use]
pub struct Source {
    form: Form,
    path: PathBuf,
    /// Against which relative paths resolve. `None` is the current one.
    working_directory: Option<PathBuf>,
    code: Vec<u8>,
    options: SourceOptions,
    /// What is wrong with the first bad option, which is reported when the source is built.
    bad_option: Option<String>,
    domain: Domain,
    pub(crate) links: Links,
    pub(crate) key: Option<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Text(Language),
    Bundle,
    Image,
}

impl Source {
    /// Source in the given language. C and C++ are for the host, and the others for a device.
    pub fn new(language: Language, code: impl Into<Vec<u8>>) -> Self {
        let path = match language {
            Language::Cuda => "source.cu",
            Language::Hip => "source.hip",
            Language::OpenCl => "source.cl",
            Language::LlvmIr => "source.ll",
            Language::Rust => "source.rs",
            Language::C => "source.c",
            Language::Cpp => "source.cpp",
            _ => "source",
        };
        let domain = if is_for_host(language) { Domain::Host } else { Domain::Device };
        Self {
            form: Form::Text(language),
            path: path.into(),
            working_directory: None,
            code: code.into(),
            options: SourceOptions::default(),
            bad_option: None,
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

    /// A `#![no_std]` Rust file that uses `anywarp_device`. The installed rustc compiles it.
    pub fn rust(code: impl Into<Vec<u8>>) -> Self {
        Self::new(Language::Rust, code)
    }

    /// For `anywarp-build`: the rlibs of a crate and of its dependencies.
    #[doc(hidden)]
    pub fn rust_crates(rlibs: Vec<Vec<u8>>) -> Self {
        let mut source = Self::rust([]);
        let crates = rlibs.into_iter().map(rust::Rlib).collect();
        source.options.rust = Some(rust::Inputs { crates, ..Default::default() });
        source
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

    /// A bundle from [`Compiler::bundle`](crate::Compiler::bundle), as `include_bytes!` gives it.
    /// It takes no options, and links only the host symbols that it was built with.
    pub fn bundle(bytes: impl Into<Vec<u8>>) -> Self {
        Self { form: Form::Bundle, ..Self::llvm_ir(bytes).path("bundle.awb") }
    }

    /// PTX, a cubin, a fatbin, an AMD code object or a metallib that another compiler built. It
    /// takes no options and no links, and runs only on its vendor's GPUs.
    pub fn image(bytes: impl Into<Vec<u8>>) -> Self {
        Self { form: Form::Image, ..Self::llvm_ir(bytes).path("image") }
    }

    /// Reads a file, whose extension gives its language: `.cu`, `.hip`, `.cl`, `.rs`, `.ll`, `.bc`,
    /// `.a`, `.c`, or `.cpp`, `.cc` or `.cxx`. A bundle is `.awb`, and an [image](Self::image) is
    /// `.ptx`, `.cubin`, `.fatbin`, `.co`, `.hsaco`, `.hipfb` or `.metallib`.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let language = match extension.to_str() {
            Some("awb") => return Ok(Self::bundle(read(path, bundle::LIMIT_BYTES)?).path(path)),
            Some("ptx" | "cubin" | "fatbin" | "co" | "hsaco" | "hipfb" | "metallib") => {
                return Ok(Self::image(read(path, bundle::LIMIT_BYTES)?).path(path));
            }
            Some("cu") => Language::Cuda,
            Some("hip") => Language::Hip,
            Some("cl") => Language::OpenCl,
            Some("rs") => Language::Rust,
            Some("ll" | "bc" | "a") => Language::LlvmIr,
            Some("c") => Language::C,
            Some("cpp" | "cc" | "cxx") => Language::Cpp,
            _ => {
                let message = format!(
                    "cannot tell the language of {}: its name does not end in .cu, .hip, .cl, .rs, \
                     .ll, .bc, .a, .c, .cpp, .awb, .ptx, .cubin, .fatbin, .hsaco or .metallib",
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
        Ok(Self::new(language, read(path, limits::SOURCE_BYTES)?).path(path))
    }

    /// Names the source in messages. `#include "..."` looks beside this path, which need not exist.
    pub fn path(self, path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..self }
    }

    /// Defines a macro, as `-D name=value` does. Plain `-D name` is the value `"1"`. For Rust it
    /// sets a `cfg`.
    pub fn define(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.defines.push(Define { name: name.into(), value: Some(value.into()) });
        self
    }

    /// Adds a directory to the end of the `#include` search, as `-I` does.
    pub fn include_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.options.include_directories.push(directory.into().into());
        self
    }

    /// Sets the language standard, such as `c++20` or `CL1.2`, or Rust's edition.
    pub fn standard(mut self, standard: impl Into<String>) -> Self {
        self.options.standard = Some(standard.into());
        self
    }

    /// Sets the value of `__CUDA_ARCH__`. The default is an NVIDIA target's own, such as 900 for
    /// `sm_90`, and 890 for any other target.
    pub fn cuda_arch(mut self, arch: u32) -> Self {
        self.options.cuda_arch = Some(arch);
        self
    }

    /// Allows faster, less accurate floating-point arithmetic.
    pub fn fast_math(mut self, fast_math: bool) -> Self {
        self.options.fast_math = fast_math;
        self
    }

    /// Compiles for a debugger, as `-g` does. On the CPU the kernels then run unoptimised and one
    /// thread at a time, so that gdb can stop at their lines and show their variables. Other targets
    /// and bundles ignore it.
    pub fn debug(mut self, debug: bool) -> Self {
        self.options.switches.retain(|&switch| switch != Switch::Debug);
        self.options.switches.extend(debug.then_some(Switch::Debug));
        self
    }

    /// Computes `double` as `float` in kernels, on every target. A `double` stays eight bytes in
    /// memory. Set on the main source, it also holds for the libraries.
    pub fn double_as_float(mut self, double_as_float: bool) -> Self {
        self.options.double_as_float = double_as_float;
        self
    }

    /// Applies options as NVRTC, hipRTC or OpenCL spell them, such as `["-std=c++20", "-DN=4"]`.
    /// Building the source fails on one that is unknown.
    pub fn options(mut self, options: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let words: Vec<String> = options.into_iter().map(Into::into).collect();
        let applied = match self.form {
            Form::Text(language) => flags::apply(language, &words, &mut self.options),
            _ => words.first().map_or(Ok(()), |word| Err(format!("it cannot take `{word}`"))),
        };
        Self { bad_option: self.bad_option.or(applied.err()), ..self }
    }

    /// Like [`options`](Self::options), for one line as `clBuildProgram` takes it. White space
    /// separates the options, except where it is quoted as in a shell. Nothing is expanded.
    pub fn option_line(self, line: &str) -> Self {
        let Some(words) = shlex::split(line) else {
            let problem = format!("the options `{line}` end inside a quotation");
            return Self { bad_option: self.bad_option.or(Some(problem)), ..self };
        };
        self.options(words)
    }

    /// Adds a C++ expression that names a kernel or device variable, as NVRTC's name expressions do:
    /// `reduce<float, 256>` or `&table<int>`. A template is instantiated for it, and the module then
    /// knows the kernel or variable by this very text.
    pub fn name_expression(mut self, expression: impl Into<String>) -> Self {
        self.options.name_expressions.push(expression.into());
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
    /// source's code and options, including your own program's name and version. One program
    /// then serves every target, so `__CUDA_ARCH__` is 890 unless you set it.
    pub fn key(self, key: impl Into<Vec<u8>>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// `None` for code that is compiled already.
    pub(crate) fn language(&self) -> Option<Language> {
        if let Form::Text(language) = self.form { Some(language) } else { None }
    }

    /// For messages.
    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// `None` unless this is a bundle.
    pub(crate) fn bundle_bytes(&self) -> Result<Option<&[u8]>> {
        self.compiled_bytes(Form::Bundle)
    }

    /// `None` unless this is an image that another compiler built.
    pub(crate) fn image_bytes(&self) -> Result<Option<&[u8]>> {
        if self.form == Form::Image && !self.links.is_empty() {
            let message = format!("{} is compiled already, so it takes no links", self.name());
            return Err(Error::new(ErrorKind::InvalidOption, message));
        }
        self.compiled_bytes(Form::Image)
    }

    fn compiled_bytes(&self, form: Form) -> Result<Option<&[u8]>> {
        if self.form != form {
            return Ok(None);
        }
        let is_plain = self.options == SourceOptions::default() && self.domain == Domain::Device;
        if is_plain && self.key.is_none() && self.bad_option.is_none() {
            return Ok(Some(&self.code));
        }
        let message = format!("{} is compiled already, so it takes no source options", self.name());
        Err(Error::new(ErrorKind::InvalidOption, message))
    }

    /// Whether this or a library takes `__CUDA_ARCH__` from the target.
    pub(crate) fn follows_target(&self) -> bool {
        self.key.is_none() && self.links.sources().chain([self]).any(Self::lacks_cuda_arch)
    }

    fn lacks_cuda_arch(&self) -> bool {
        self.form == Form::Text(Language::Cuda) && self.options.cuda_arch.is_none()
    }

    /// Gives this value to each part that [`follows_target`](Self::follows_target).
    pub(crate) fn with_default_cuda_arch(mut self, arch: Option<u32>) -> Self {
        let arch = arch.filter(|_| self.follows_target());
        let set = |source: &mut Self| {
            if source.lacks_cuda_arch() {
                source.options.cuda_arch = arch;
            }
        };
        self.links.sources_mut().for_each(set);
        set(&mut self);
        self
    }

    /// Fixes what its relative paths mean, so that it can be built again later.
    pub(crate) fn anchored(mut self) -> Result<Self> {
        for library in self.links.sources_mut() {
            library.working_directory = Some(library.working_directory()?);
        }
        Ok(Self { working_directory: Some(self.working_directory()?), ..self })
    }

    fn working_directory(&self) -> Result<PathBuf> {
        let directories = self.options.include_directories.iter().map(Path::new);
        // A process whose working directory is gone can still build what does not need it.
        let headers = self.options.pre_includes.iter().map(Path::new);
        if directories.chain(headers).chain([&*self.path]).all(Path::is_absolute) {
            return Ok("/".into());
        }
        self.working_directory.clone().map_or_else(std::env::current_dir, Ok).map_err(|error| {
            Error::new(ErrorKind::Io, format!("cannot find the working directory: {error}"))
        })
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
        let Form::Text(language) = self.form else {
            let message = format!("{} is compiled already, and its source is needed", self.name());
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        if let Some(problem) = &self.bad_option {
            return Err(Error::new(
                ErrorKind::InvalidOption,
                format!("{}: {problem}", self.name()),
            ));
        }
        let suits_host = is_for_host(language) || language == Language::LlvmIr;
        if self.domain == Domain::Host && !suits_host {
            let path = self.path.display();
            let message = format!("{path} is device code; host code is C, C++ or LLVM IR");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        check_size(&self.path, self.code.len() as u64, limits::SOURCE_BYTES)?;
        let working_directory = self.working_directory()?;
        Ok(UnitJob {
            language,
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

fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let unreadable = |error: io::Error| {
        Error::new(ErrorKind::Io, format!("cannot read {}: {error}", path.display()))
    };
    let file = File::open(path).map_err(unreadable)?;
    check_size(path, file.metadata().map_err(unreadable)?.len(), limit)?;
    // A pipe or device has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    check_size(path, bytes.len() as u64, limit)?;
    Ok(bytes)
}

fn check_size(path: &Path, bytes: u64, limit: u64) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    let (path, limit) = (path.display(), limit >> 20);
    Err(Error::new(ErrorKind::Limit, format!("{path} is larger than the limit of {limit} MiB")))
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source")
            .field("form", &self.form)
            .field("path", &self.path)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
