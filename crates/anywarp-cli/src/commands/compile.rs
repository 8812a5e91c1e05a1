//! `anywarp compile`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use anywarp::{Compiler, Emit, Options, Target};
use clap::{Args, ValueEnum};

use crate::output::Outputs;
use crate::report::{self, not_in_this_release};
use crate::source::SourceOptions;

#[derive(Args)]
pub struct Compile {
    /// cpu (this host), a CPU level such as x86-64-v3, sm_90, gfx942, metal and so on
    #[arg(long = "target", value_name = "T", required = true, num_args = 1..)]
    targets: Vec<String>,
    /// Compile only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// What to write [default: llvm-ir for OUT.ll, asm for OUT.s, otherwise binary]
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
    #[value(hide = true)]
    Bundle,
    /// The optimised IR that the code generator is given
    LlvmIr,
    /// The target's assembly language
    Asm,
    /// A shared object
    Binary,
    /// The bitcode that `xcrun metallib` takes
    Air,
}

impl Compile {
    pub fn execute(self) -> Result<()> {
        let emit = match self.emit.unwrap_or_else(|| self.form_by_extension()) {
            Form::Bundle => return Err(not_in_this_release("writing a bundle (--emit bundle)")),
            Form::LlvmIr => Emit::LlvmIr,
            Form::Asm => Emit::Assembly,
            Form::Binary => Emit::Binary,
            Form::Air => Emit::Air,
        };
        let targets = self.targets.iter().map(|name| name.parse());
        let targets = targets.collect::<Result<Vec<Target>, _>>()?;
        let [target] = targets.as_slice() else {
            return Err(not_in_this_release("writing a bundle, which several targets need,"));
        };
        let source = self.source.read()?;
        let mut outputs = Outputs::new(self.source.files());
        let output = outputs.claim(&self.output)?;

        let program = Compiler::new(&Options::new())?.build(source)?;
        report::warnings(program.warnings());
        let is_empty = program.kernels().is_empty() && program.functions().is_empty();
        let what = if self.source.is_for_host()? { "function" } else { "kernel" };
        ensure!(
            !is_empty,
            "{} defines no {what}; a template counts only once the source instantiates it",
            self.source.file.display()
        );
        let compiled = program.compile(target, self.kernel.as_deref(), emit)?;
        report::warnings(&compiled.warnings);
        outputs.stage(output, |file| file.write_all(&compiled.code))?;
        outputs.commit()
    }

    fn form_by_extension(&self) -> Form {
        match self.output.extension().and_then(|extension| extension.to_str()) {
            Some("awb") => Form::Bundle,
            Some("ll") => Form::LlvmIr,
            Some("air") => Form::Air,
            Some("s" | "ptx") => Form::Asm,
            _ => Form::Binary,
        }
    }
}
