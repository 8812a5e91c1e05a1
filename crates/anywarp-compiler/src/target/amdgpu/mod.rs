use anywarp_core::{AmdTarget, CompileError, Image, ImageJob};

use crate::stages::Stages;

pub(super) fn compile(_: &ImageJob, target: AmdTarget, _: &Stages) -> Result<Image, CompileError> {
    Err(CompileError::unsupported(None, format!("there is no back end for the target `{target}`")))
}
