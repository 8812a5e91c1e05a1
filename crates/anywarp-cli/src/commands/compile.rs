//! `anywarp compile`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use anywarp::{
    Assumptions, BundleOptions, Compiled, Compiler, Emit, Extent, Options, Program, Source, Target,
};
use clap::{Args, ValueEnum};

use crate::invocation::extent;
use crate::output::Outputs;
use crate::report::{self, usage};
use crate::source::SourceOptions;
use crate::{constants, progress};

const EXAMPLES: &str = "\
Examples:
  anywarp compile saxpy.cu --target sm_90 -o saxpy.ptx
  anywarp compile saxpy.cu --target cpu sm_80 gfx942 metal -o saxpy.awb
  anywarp compile saxpy.cu --target cpu --kernel saxpy --block 256 --const a=2 -o saxpy.s";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compile {
    /// cpu (this host), a CPU level such as x86-64-v3, sm_90, gfx942, metal and so on
    #[arg(long = "target", value_name = "T", required = true, num_args = 1..)]
    targets: Vec<String>,
    /// Compile only this kernel; a bundle takes several
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// Assume this block; a bundle takes several, and keeps its general code too
    #[arg(long = "block", value_name = "X[,Y[,Z]]", value_parser = extent)]
    blocks: Vec<Extent>,
    /// Assume this value for a parameter of --kernel; give it again for more
    #[arg(long = "const", value_name = "INDEX|NAME=VALUE", requires = "kernels")]
    constants: Vec<String>,
    /// Add code for launches with a global offset to a bundle
    #[arg(long)]
    global_offsets: bool,
    /// Leave the IR out of a bundle
    #[arg(long)]
    no_ir: bool,
    /// What to write [default: as OUT's extension says, otherwise bundle]
    #[arg(long)]
    emit: Option<Form>,
    /// The file to write
    #[arg(short = 'o', value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// Code for each target, which `run` and the API load with no compiler
    Bundle,
    /// The optimised IR that the code generator is given
    LlvmIr,
    /// The target's assembly language, such as PTX
    Asm,
    /// A shared object, cubin, code object or metallib
    Binary,
    /// The bitcode that `xcrun metallib` takes
    Air,
}

impl Compile {
    pub fn execute(self) -> Result<()> {
        let emit = match self.emit.unwrap_or_else(|| self.form_by_extension()) {
            Form::Bundle => None,
            Form::LlvmIr => Some(Emit::LlvmIr),
            Form::Asm => Some(Emit::Assembly),
            Form::Binary => Some(Emit::Binary),
            Form::Air => Some(Emit::Air),
        };
        let targets = self.targets.iter().map(|name| name.parse());
        let targets = targets.collect::<Result<Vec<Target>, _>>()?;
        if emit.is_some() {
            self.refuse_bundle_options()?;
        } else if !self.constants.is_empty() {
            return Err(usage("a bundle holds no constants; give --const when you run it"));
        }
        self.constants.iter().try_for_each(|text| constants::setting(text).map(drop))?;
        let source = self.source.read(&self.kernels)?;
        let mut outputs = Outputs::new(self.source.files());
        let output = outputs.claim(&self.output)?;

        let compiler = Compiler::new(&Options::new().publish(true))?;
        let progress = progress::begin(&compiler, self.source.file.display(), 2);
        let program = compiler.build_for(source.clone(), &targets[0])?;
        let compiled = match emit {
            Some(emit) => self.for_one_target(&program, &targets[0], emit)?,
            None => {
                progress.expect_more(self.bundle_jobs(&program));
                self.bundle(&compiler, source, &program, targets)?
            }
        };
        drop(progress);
        report::warnings(&compiled.warnings);
        outputs.stage(output, |file| file.write_all(&compiled.code))?;
        outputs.commit()
    }

    fn for_one_target(&self, program: &Program, target: &Target, emit: Emit) -> Result<Compiled> {
        report::warnings(program.warnings());
        self.refuse_empty(program)?;
        let kernel = self.kernels.first().map(String::as_str);
        let is_variant = !self.constants.is_empty() || !self.blocks.is_empty();
        let Some(kernel) = kernel.filter(|_| is_variant) else {
            return Ok(program.compile(target, kernel, emit)?);
        };
        let language = self.source.language_of(program)?;
        let values = constants::Values::read(&self.constants, program.kernel(kernel)?, language)?;
        let assumptions =
            self.blocks.iter().copied().fold(values.assumptions(), Assumptions::block);
        Ok(program.compile_variant(target, kernel, emit, &assumptions)?)
    }

    fn bundle(
        &self,
        compiler: &Compiler,
        source: Source,
        program: &Program,
        targets: Vec<Target>,
    ) -> Result<Compiled> {
        self.refuse_empty(program)?;
        let options = BundleOptions::new(targets).ir(!self.no_ir);
        let options = options.global_offsets(self.global_offsets);
        let options = self.kernels.iter().fold(options, BundleOptions::kernel);
        let options = self.blocks.iter().copied().fold(options, BundleOptions::block);
        Ok(compiler.bundle(source, &options)?)
    }

    /// An estimate: for each target, a parse and each kernel's images.
    fn bundle_jobs(&self, program: &Program) -> usize {
        let kernels = match self.kernels.len() {
            0 => program.kernels().len(),
            chosen => chosen,
        };
        let images = (1 + self.blocks.len()) * (1 + usize::from(self.global_offsets));
        self.targets.len() * (1 + kernels * images)
    }

    fn refuse_empty(&self, program: &Program) -> Result<()> {
        let is_for_host = !self.source.is_compiled() && self.source.is_for_host()?;
        ensure!(
            !program.kernels().is_empty() || !program.functions().is_empty(),
            "{} defines no {}; a template counts only once the source or a name expression instantiates it",
            self.source.file.display(),
            if is_for_host { "function" } else { "kernel" }
        );
        Ok(())
    }

    fn refuse_bundle_options(&self) -> Result<()> {
        let options = [
            (self.targets.len() > 1, "several targets"),
            (self.kernels.len() > 1, "several --kernel options"),
            (self.blocks.len() > 1, "several --block options"),
            (!self.blocks.is_empty() && self.kernels.is_empty(), "--block without --kernel"),
            (self.no_ir, "--no-ir"),
            (self.global_offsets, "--global-offsets"),
        ];
        let given = options.into_iter().find(|&(is_given, _)| is_given);
        given
            .map_or(Ok(()), |(_, what)| Err(usage(format_args!("only --emit bundle takes {what}"))))
    }

    fn form_by_extension(&self) -> Form {
        match self.output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("ll") => Form::LlvmIr,
            Some("air") => Form::Air,
            Some("s" | "asm" | "ptx") => Form::Asm,
            Some("so" | "o" | "bin" | "cubin" | "co" | "hsaco" | "metallib") => Form::Binary,
            _ => Form::Bundle,
        }
    }
}
