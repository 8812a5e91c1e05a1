//! Running the tests on a device.

use std::cell::OnceCell;
use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use anywarp::{Compiler, Device, ErrorKind, Options, Source, TargetFamily};

use super::verdict::Verdict;
use super::{Bundles, Processes};
use crate::kernel_tests::{Run, TestFile};
use crate::report;

pub struct Runner<'a> {
    device: &'a str,
    family: TargetFamily,
    bundles: Option<Bundles>,
    processes: &'a Processes,
    compiler: Compiler,
    /// Why no rustc can be used, once a test has needed one.
    rustc_problem: OnceCell<Option<String>>,
}

impl<'a> Runner<'a> {
    /// Finds what would fail every test alike, and prints what a reader of the report needs to know
    /// of this machine.
    pub fn introduce(
        device: &'a str,
        bundles: Option<&Path>,
        processes: &'a Processes,
    ) -> Result<Self> {
        let options = Options::new().cache_directory(processes.scratch.path().join("cache"));
        let opened = Device::open_with(device, &options)?;
        let target = opened.target();
        opened.close()?;
        let bundles = bundles.map(|it| Bundles::open(it, target.family())).transpose()?;
        let compiler = Compiler::new(&options)?;
        let code = match &bundles {
            Some(bundles) => bundles.describe(&compiler)?,
            None => {
                let advice = "the self-test needs a compiler that works, or --bundles";
                compiler.build(Source::llvm_ir("")).context(advice)?;
                "compiled here".into()
            }
        };
        let devices = Device::list(&options)?;
        report::print(|out| {
            writeln!(out, "anywarp {} on {}", env!("CARGO_PKG_VERSION"), system())?;
            for device in devices.iter().filter(|device| device.available) {
                writeln!(out, "device {}: {}", device.name, device.description)?;
            }
            writeln!(out, "testing {device}, whose target is {target}, with code {code}\n")
        })?;
        let (family, rustc_problem) = (target.family(), OnceCell::new());
        Ok(Self { device, family, bundles, processes, compiler, rustc_problem })
    }

    pub fn try_run(&self, file: &TestFile, number: usize) -> Verdict {
        let run = &file.runs[number];
        if let Some(reason) = run.skip(self.family) {
            return Verdict::Skipped(reason.into());
        }
        let needs_rustc = self.bundles.is_none() && file.name.ends_with(".rs");
        if let Some(problem) = needs_rustc.then(|| self.rustc_problem()).flatten() {
            return Verdict::Skipped(problem);
        }
        let result = match self.bundles.as_ref().map(|bundles| bundles.find(file, number)) {
            None => self.in_each_mode(run, &file.path, &file.arguments(run)),
            Some(Ok(bundle)) => self.in_each_mode(run, &bundle, &file.launch_arguments(run)),
            Some(Err(verdict)) => return verdict,
        };
        result.map_or_else(Verdict::Failed, |()| Verdict::Passed)
    }

    fn rustc_problem(&self) -> Option<String> {
        let find = || {
            let error = self.compiler.build(Source::rust("#![no_std]")).err()?;
            (error.kind() == ErrorKind::Compiler).then(|| error.to_string())
        };
        self.rustc_problem.get_or_init(find).clone()
    }

    /// With code for the block's shape, general code and all arguments folded, unless the user has chosen one.
    fn in_each_mode(
        &self,
        run: &Run,
        path: &Path,
        arguments: &[std::ffi::OsString],
    ) -> Result<(), String> {
        let modes = match env::var("ANYWARP_SPECIALIZE") {
            Ok(chosen) if !chosen.is_empty() => vec![chosen],
            // A bundle of the tests holds no IR to fold anything into.
            _ if self.bundles.is_some() => vec!["on".into(), "off".into()],
            _ => vec!["on".into(), "off".into(), "all".into()],
        };
        let mut results = Vec::new();
        for mode in modes {
            let outcome = self.processes.run(|command| {
                command.args(["run", "--device", self.device]).arg(path).args(arguments);
                command.env("ANYWARP_SPECIALIZE", &mode);
            });
            let result = outcome.map_err(|it| it.to_string()).and_then(|it| run.check(&it));
            results.push(result.map_err(|why| format!("with specialisation {mode}: {why}"))?);
        }
        match results.windows(2).find(|pair| pair[0] != pair[1]) {
            Some(pair) => Err(format!("specialisation changes the result: {pair:?}")),
            None => Ok(()),
        }
    }
}

/// Such as `Linux 6.1.0 x86_64`.
fn system() -> String {
    // SAFETY: all zeros is a valid `utsname`, which is all that `uname` writes to.
    let name = unsafe {
        let mut name: libc::utsname = std::mem::zeroed();
        libc::uname(&mut name);
        name
    };
    let text = |field: &[libc::c_char]| -> String {
        field.iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte as u8)).collect()
    };
    format!("{} {} {}", text(&name.sysname), text(&name.release), text(&name.machine))
}
