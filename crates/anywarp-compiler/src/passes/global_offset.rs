//! OpenCL's global offset, which is zero except in the images for launches that have one.
//!
//! There it is three more parameters, so no launch ABI or back end knows of it.

use anywarp_core::portable::{GLOBAL_OFFSET, KERNEL_ATTRIBUTE};
use anywarp_core::{CompileError, ImageJob};
use anywarp_llvm::{AttributePlace, Context, Module};
use anywarp_simt::portable::calls_of;

use super::pass_down::{self, with_parameter};

/// The same job, in whose unit the job's kernels take the offset.
pub(crate) fn add_parameters(job: &ImageJob) -> Result<ImageJob, CompileError> {
    let (context, mut job) = (Context::default(), job.clone());
    let module =
        Module::parse(&context, &job.unit.bitcode, "unit").map_err(CompileError::internal)?;
    let queries = GLOBAL_OFFSET.map(|name| module.function(name));
    for query in queries.into_iter().flatten() {
        pass_down::run(&module, query, |function| {
            function.attribute(AttributePlace::Function, KERNEL_ATTRIBUTE).is_some()
        });
    }
    let missing = || CompileError::internal("no such kernel");
    for &index in &job.kernels {
        let signature = job.unit.kernels.get_mut(index as usize).ok_or_else(missing)?;
        *signature = signature.with_global_offset();
        for query in queries {
            let old = module.function(&signature.symbol).ok_or_else(missing)?;
            let kernel = with_parameter(&module, old, context.int(64));
            let offset = kernel.parameter(old.parameters().len() as u32);
            old.erase();
            let calls = query.map(calls_of).unwrap_or_default().into_iter();
            let calls = calls.filter(|call| call.block().function() == kernel);
            calls.for_each(|call| call.replace_with(offset));
        }
    }
    job.unit.bitcode = module.to_bitcode();
    Ok(job)
}

pub(crate) fn fold_to_zero(module: &Module<'_>) {
    for query in GLOBAL_OFFSET.into_iter().filter_map(|name| module.function(name)) {
        calls_of(query).into_iter().for_each(|call| call.replace_with(call.ty().zero()));
        query.erase();
    }
}
