//! The source file and the options that `run`, `compile` and `inspect` share.

use std::path::PathBuf;

use anyhow::{Result, bail};
use anywarp::{Language, Source};
use clap::{Args, ValueEnum};

use crate::report::not_in_this_release;

#[derive(Args)]
#[command(next_help_heading = "Source options")]
pub struct SourceOptions {
    /// The source: .cu, .hip, .cl, .ll or .bc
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
    /// Allow faster, less accurate floating-point arithmetic
    #[arg(long)]
    fast_math: bool,
    #[arg(long, hide = true, value_name = "FILE")]
    link: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Dialect {
    Cuda,
    Hip,
    #[value(name = "opencl")]
    OpenCl,
    LlvmIr,
    #[value(hide = true)]
    Rust,
    #[value(hide = true, name = "c", alias = "c++", alias = "cpp")]
    Host,
    #[value(skip)]
    Bundle,
}

impl SourceOptions {
    pub fn read(&self) -> Result<Source> {
        if !self.link.is_empty() {
            return Err(not_in_this_release("--link"));
        }
        let mut source = Source::file_as(&self.file, self.language()?)?.fast_math(self.fast_math);
        for define in &self.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            source = source.define(name, value);
        }
        source = self.include_directories.iter().fold(source, Source::include_directory);
        Ok(self.standard.iter().fold(source, Source::standard))
    }

    pub fn language(&self) -> Result<Language> {
        let extension = self.file.extension().unwrap_or_default().to_ascii_lowercase();
        let file = self.file.display();
        let dialect = match (self.language, extension.to_str()) {
            (Some(dialect), _) => dialect,
            (_, Some("cu")) => Dialect::Cuda,
            (_, Some("hip")) => Dialect::Hip,
            (_, Some("cl")) => Dialect::OpenCl,
            (_, Some("ll" | "bc")) => Dialect::LlvmIr,
            (_, Some("rs")) => Dialect::Rust,
            (_, Some("c" | "cc" | "cpp" | "cxx")) => Dialect::Host,
            (_, Some("awb")) => Dialect::Bundle,
            _ => bail!(
                "cannot tell the language of {file}: its name does not end in .cu, .hip, .cl, .ll \
                 or .bc; name one with --language"
            ),
        };
        let feature = match dialect {
            Dialect::Cuda => return Ok(Language::Cuda),
            Dialect::Hip => return Ok(Language::Hip),
            Dialect::OpenCl => return Ok(Language::OpenCl),
            Dialect::LlvmIr => return Ok(Language::LlvmIr),
            Dialect::Rust => "compiling Rust kernels",
            Dialect::Host => "compiling host C and C++ (for device code, give --language)",
            Dialect::Bundle => "reading bundles",
        };
        bail!("{file}: {}", not_in_this_release(feature))
    }
}
