use anywarp_core::{CompileError, Image, ImageJob, MetalTarget};

use crate::stages::Stages;

pub(super) fn compile(
    _: &ImageJob,
    target: MetalTarget,
    _: &Stages,
) -> Result<Image, CompileError> {
    Err(CompileError::unsupported(None, format!("there is no back end for the target `{target}`")))
}
