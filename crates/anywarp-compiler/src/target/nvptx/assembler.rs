//! From PTX to a cubin, with NVIDIA's `ptxas`.

use std::fs;
use std::process::{Command, Stdio};

use anywarp_core::{CompileError, Diagnostic, ImageJob, NvidiaTarget, Severity, VendorFile};

pub(super) fn find(job: &ImageJob) -> Result<&VendorFile, CompileError> {
    job.vendor.assembler.as_ref().ok_or_else(|| {
        let message = "a cubin needs `ptxas`, which was not found; install it with \
            `pip install nvidia-cuda-nvcc`, set ANYWARP_PTXAS or CUDA_HOME, \
            or ask for PTX with `--emit asm`";
        CompileError::unsupported(None, message)
    })
}

pub(super) fn run(
    ptxas: &VendorFile,
    ptx: &[u8],
    target: NvidiaTarget,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<u8>, CompileError> {
    // The result is stored under the digest, which must still be this program's.
    ptxas.read()?;
    let path = ptxas.path.display();
    let cannot_run = |error| CompileError::unsupported(None, format!("cannot run {path}: {error}"));
    let folder = crate::scratch::directory().map_err(cannot_run)?;
    fs::write(folder.path().join("kernels.ptx"), ptx).map_err(cannot_run)?;
    let mut command = Command::new(&ptxas.path);
    command.args(["--gpu-name", &target.processor(), "kernels.ptx", "-o", "kernels.cubin"]);
    let output = command.current_dir(&folder).stdin(Stdio::null()).output().map_err(cannot_run)?;

    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let with_log = |message| Diagnostic { detail: log.clone(), ..Diagnostic::error(None, message) };
    if !output.status.success() {
        let mut error = CompileError::invalid(None, "");
        let status = output.status;
        error.diagnostics = vec![with_log(format!(
            "{path} refused the PTX for {target} ({status}); `--emit asm` shows the lines that it names"
        ))];
        return Err(error);
    }
    if !log.trim().is_empty() {
        warnings.push(Diagnostic { severity: Severity::Warning, ..with_log("from ptxas:".into()) });
    }
    fs::read(folder.path().join("kernels.cubin")).map_err(cannot_run)
}
