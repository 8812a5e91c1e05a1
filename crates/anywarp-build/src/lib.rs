//! Builds a crate of kernels from a build script, and writes typed functions that launch them.
//!
//! ```no_run
//! // build.rs
//! anywarp_build::Build::new("kernels").targets(["x86-64-v3", "sm_80"]).run("kernels")?;
//! # Ok::<(), anywarp_build::Error>(())
//! ```
//!
//! The program then has `include!(concat!(env!("OUT_DIR"), "/kernels.rs"))` in a module of its own.
//! Building needs `anywarp-compiler`. Running on one of the targets does not.

#![warn(missing_docs)]

mod cargo;
mod launchers;
mod structs;

use std::io::Write;
use std::path::PathBuf;
use std::{env, fmt, fs, io};

use anyhow::Context;
use anywarp::{BundleOptions, Compiler, Extent, Links, Options, Source, Target};

/// What to build, and for which targets.
#[derive(Clone)]
#[must_use]
pub struct Build {
    directory: PathBuf,
    targets: Option<Vec<String>>,
    blocks: Vec<Extent>,
    features: Vec<String>,
    links: Vec<PathBuf>,
    fast_math: bool,
}

/// A failure. It displays as a complete message, with rustc's errors as rustc wrote them.
pub struct Error(anyhow::Error);

impl Build {
    /// The crate whose `Cargo.toml` is in this directory.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        let (blocks, features, links) = Default::default();
        Self {
            directory: directory.into(),
            targets: None,
            blocks,
            features,
            links,
            fast_math: false,
        }
    }

    /// As `anywarp compile --target` names them. The default is every CPU level of the machine that
    /// the program is built for.
    pub fn targets(self, targets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { targets: Some(targets.into_iter().map(Into::into).collect()), ..self }
    }

    /// Adds code for a block shape that the program launches with, which is faster than the code
    /// for any shape.
    pub fn block(mut self, block: impl Into<Extent>) -> Self {
        self.blocks.push(block.into());
        self
    }

    /// Turns on a feature of the crate.
    pub fn feature(mut self, feature: impl Into<String>) -> Self {
        self.features.push(feature.into());
        self
    }

    /// Links a file in another language, such as CUDA or OpenCL C. Its kernels get launchers too.
    /// Cargo is told to watch the file, but not the headers that it includes.
    pub fn link(mut self, file: impl Into<PathBuf>) -> Self {
        self.links.push(file.into());
        self
    }

    /// Allows faster, less accurate floating-point arithmetic.
    pub fn fast_math(self, fast_math: bool) -> Self {
        Self { fast_math, ..self }
    }

    /// Writes `NAME.awb` and `NAME.rs` to `OUT_DIR`, and tells cargo what they depend on.
    pub fn run(&self, name: &str) -> Result<(), Error> {
        self.write(name, &mut io::stdout().lock()).map_err(Error)
    }

    fn write(&self, name: &str, to_cargo: &mut impl Write) -> anyhow::Result<()> {
        let out = PathBuf::from(env::var_os("OUT_DIR").context("this is not a build script")?);
        let targets = self.parse_targets()?;
        let manifest = self.directory.join("Cargo.toml");
        let built = cargo::build(&manifest, &self.features, &out.join(format!("{name}.target")))?;
        let mut links = Links::new();
        for file in &self.links {
            links = links.library(Source::file(file)?.fast_math(self.fast_math));
        }
        let source = Source::rust_crates(built.rlibs).path(manifest).fast_math(self.fast_math);
        let options = self.blocks.iter().fold(BundleOptions::new(targets), |it, &at| it.block(at));
        let compiler = Compiler::new(&Options::new())?;
        let bundle = compiler.bundle(source.link(links), &options)?;
        let program = compiler.build(Source::bundle(bundle.code.clone()))?;
        let code = launchers::write(program.kernels(), &format!("{name}.awb"));
        for (extension, contents) in [("awb", &bundle.code[..]), ("rs", code.as_bytes())] {
            let path = out.join(format!("{name}.{extension}"));
            fs::write(&path, contents)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }

        let ours = bundle.warnings.iter().map(ToString::to_string);
        for warning in built.warnings.into_iter().chain(ours) {
            warning.lines().try_for_each(|line| writeln!(to_cargo, "cargo::warning={line}"))?;
        }
        for file in built.inputs.iter().chain(&self.links) {
            let path = file.to_str().filter(|path| !path.contains('\n'));
            let path = path.with_context(|| format!("cargo cannot watch {}", file.display()))?;
            writeln!(to_cargo, "cargo::rerun-if-changed={path}")?;
        }
        for variable in
            built.variables.iter().map(String::as_str).chain(["ANYWARP_COMPILER", "ANYWARP_RUSTC"])
        {
            writeln!(to_cargo, "cargo::rerun-if-env-changed={variable}")?;
        }
        Ok(())
    }

    fn parse_targets(&self) -> anyhow::Result<Vec<Target>> {
        let names = match (&self.targets, env::var("CARGO_CFG_TARGET_ARCH").as_deref()) {
            (Some(names), _) => names.iter().map(String::as_str).collect(),
            (None, Ok("aarch64")) => vec!["aarch64"],
            (None, _) => vec!["x86-64-v2", "x86-64-v3", "x86-64-v4"],
        };
        Ok(names.into_iter().map(str::parse).collect::<Result<_, _>>()?)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

/// Readable, because this is what a `main` that returns the error shows.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
