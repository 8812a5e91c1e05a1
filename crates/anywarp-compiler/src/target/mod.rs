//! Back ends: portable IR to a target's code.

use anywarp_core::{CompileError, Image, ImageJob};

pub fn compile_image(job: &ImageJob) -> Result<Image, CompileError> {
    Err(CompileError::unsupported(None, format!("there is no back end for {}", job.target)))
}
