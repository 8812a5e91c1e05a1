use anywarp_core::{CompileError, Image, ImageJob, NvidiaTarget};

use crate::stages::Stages;

pub(super) fn compile(
    _: &ImageJob,
    target: NvidiaTarget,
    _: &Stages,
) -> Result<Image, CompileError> {
    Err(CompileError::unsupported(None, format!("there is no back end for the target `{target}`")))
}
