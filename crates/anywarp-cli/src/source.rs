//! The source file and the options that the commands share.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use anywarp::{Language, Program, Source};
use clap::{Args, ValueEnum};

use crate::report::usage;

const COMPILED: [&str; 8] = ["awb", "ptx", "cubin", "fatbin", "co", "hsaco", "hipfb", "metallib"];

#[derive(Args)]
#[command(next_help_heading = "Source options")]
pub struct SourceOptions {
    /// The source: .cu, .hip, .cl, .rs, .ll or .bc, .c or .cpp for the host, a bundle (.awb), or a
    /// GPU image (.ptx, .cubin, .fatbin, .hsaco, .metallib)
    #[arg(help_heading = None::<&str>)]
    pub file: PathBuf,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Add a directory to the #include search
    #[arg(short = 'I', value_name = "DIR")]
    include_directories: Vec<PathBuf>,
    /// The language of FILE, whatever its extension
    #[arg(long, value_name = "L", ignore_case = true)]
    language: Option<Dialect>,
    /// The language standard, such as c++20, CL1.2 or CL3.0
    #[arg(long = "std", value_name = "STANDARD")]
    standard: Option<String>,
    /// The value of __CUDA_ARCH__ [default: an NVIDIA target's own, otherwise 890]
    #[arg(long, value_name = "N")]
    cuda_arch: Option<u32>,
    /// Allow faster, less accurate floating-point arithmetic
    #[arg(long)]
    fast_math: bool,
    /// Keep names, lines and variables for gdb and perf
    #[arg(short = 'g')]
    pub debug: bool,
    /// Compute double as float in kernels; its size in memory stays
    #[arg(long)]
    double_as_float: bool,
    /// Options as NVRTC, hipRTC or OpenCL spell them, such as '-arch=sm_80 --fmad=false'
    #[arg(long, value_name = "LINE", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Instantiate a kernel or variable template, such as 'reduce<float, 256>'
    #[arg(long = "instantiate", value_name = "EXPRESSION")]
    name_expressions: Vec<String>,
    /// Link a library: a source, or an archive of bitcode (.a)
    #[arg(long, value_name = "FILE")]
    link: Vec<PathBuf>,
    /// Treat LLVM IR as plain functions for the host
    #[arg(long)]
    host: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Dialect {
    Cuda,
    Hip,
    #[value(name = "opencl")]
    OpenCl,
    LlvmIr,
    C,
    #[value(name = "c++", alias = "cpp")]
    Cpp,
    Rust,
}

impl SourceOptions {
    /// Templates among the `kernels` are instantiated.
    pub fn read<'a>(&'a self, kernels: impl IntoIterator<Item = &'a String>) -> Result<Source> {
        if self.is_compiled() {
            return self.read_compiled();
        }
        let main = self.language()?;
        let mut source = self.read_file(&self.file, main, main)?;
        let is_cpp = matches!(main, Language::Cuda | Language::Hip);
        let templates = kernels.into_iter().filter(|name| is_cpp && is_expression(name));
        source = templates.chain(&self.name_expressions).fold(source, Source::name_expression);
        source = source.double_as_float(self.double_as_float);
        for library in &self.link {
            source = source.link(self.read_file(library, language(library, None, "")?, main)?);
        }
        Ok(if self.host { source.for_host() } else { source })
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.file].into_iter().chain(&self.link)
    }

    /// Whether the file holds compiled code, so that only its contents say what kind.
    pub fn is_compiled(&self) -> bool {
        let extension = self.file.extension().unwrap_or_default();
        self.language.is_none() && COMPILED.iter().any(|it| extension.eq_ignore_ascii_case(it))
    }

    /// The language in which the program's signatures were written.
    pub fn language_of(&self, program: &Program) -> Result<Language> {
        if program.image_targets().is_some() {
            // As in IR, its integers are neither signed nor unsigned.
            return Ok(Language::LlvmIr);
        }
        program.bundle_info().map_or_else(|| self.language(), |bundle| Ok(bundle.language))
    }

    fn read_compiled(&self) -> Result<Source> {
        let options = [
            (!self.defines.is_empty(), "-D"),
            (!self.include_directories.is_empty(), "-I"),
            (!self.link.is_empty(), "--link"),
            (self.standard.is_some(), "--std"),
            (self.cuda_arch.is_some(), "--cuda-arch"),
            (self.fast_math, "--fast-math"),
            (self.debug, "-g"),
            (self.double_as_float, "--double-as-float"),
            (!self.options.is_empty(), "--options"),
            (!self.name_expressions.is_empty(), "--instantiate"),
            (self.host, "--host"),
        ];
        if let Some((_, option)) = options.into_iter().find(|&(is_given, _)| is_given) {
            let file = self.file.display();
            return Err(usage(format_args!("{file} is compiled already, so it takes no {option}")));
        }
        Ok(Source::file(&self.file)?)
    }

    fn language(&self) -> Result<Language> {
        language(&self.file, self.language, "; name one with --language")
    }

    pub fn is_for_host(&self) -> Result<bool> {
        Ok(self.host || matches!(self.language()?, Language::C | Language::Cpp))
    }

    fn read_file(&self, path: &Path, language: Language, main: Language) -> Result<Source> {
        let mut source =
            Source::file_as(path, language)?.fast_math(self.fast_math).debug(self.debug);
        if language == Language::LlvmIr && main != language {
            return Ok(source);
        }
        for define in &self.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            source = source.define(name, value);
        }
        source = self.cuda_arch.into_iter().fold(source, Source::cuda_arch);
        source = self.include_directories.iter().fold(source, Source::include_directory);
        if language != main {
            return Ok(source);
        }
        source = self.standard.iter().fold(source, Source::standard);
        Ok(self.options.iter().fold(source, |source, line| source.option_line(line)))
    }
}

/// clang's names for lambdas and other unnamed types are listed, but are no C++.
fn is_expression(name: &str) -> bool {
    name.contains(['<', '&', '(']) && !name.contains("(lambda") && !name.contains("(unnamed")
}

fn language(path: &Path, named: Option<Dialect>, advice: &str) -> Result<Language> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let file = path.display();
    let dialect = match (named, extension.to_str()) {
        (Some(dialect), _) => dialect,
        (_, Some("cu")) => Dialect::Cuda,
        (_, Some("hip")) => Dialect::Hip,
        (_, Some("cl")) => Dialect::OpenCl,
        (_, Some("ll" | "bc" | "a")) => Dialect::LlvmIr,
        (_, Some("c")) => Dialect::C,
        (_, Some("cc" | "cpp" | "cxx")) => Dialect::Cpp,
        (_, Some("rs")) => Dialect::Rust,
        (_, Some("awb")) => bail!("cannot link {file}: a bundle is compiled already"),
        (_, Some(it)) if COMPILED.contains(&it) => {
            bail!("cannot link {file}: it is compiled already")
        }
        _ => bail!(
            "cannot tell the language of {file}: its name does not end in .cu, .hip, .cl, .rs, \
             .ll, .bc, .a, .c, .cpp, .awb, .ptx, .cubin, .fatbin, .hsaco or .metallib{advice}"
        ),
    };
    Ok(match dialect {
        Dialect::Cuda => Language::Cuda,
        Dialect::Hip => Language::Hip,
        Dialect::OpenCl => Language::OpenCl,
        Dialect::LlvmIr => Language::LlvmIr,
        Dialect::C => Language::C,
        Dialect::Cpp => Language::Cpp,
        Dialect::Rust => Language::Rust,
    })
}
