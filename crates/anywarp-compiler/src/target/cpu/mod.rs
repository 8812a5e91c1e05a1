//! The x86-64 back end. `anywarp-simt` does the vectorising; this module takes a unit to it,
//! and its output through LLVM and lld.

mod processor;

use anywarp_core::{
    CompileError, CpuLevel, Emit, Image, ImageJob, ImageKernel, Signature, cpu_abi,
};
use anywarp_llvm::{CodeForm, Context, Module};

use crate::passes::{define_arithmetic, multiply_add, select_kernel};

/// The runtime's loader supplies no symbols, and wants each segment on its own pages.
const LINKER_FLAGS: &[&str] = &[
    "--no-undefined",
    "--gc-sections",
    "-Bsymbolic",
    "-z",
    "norelro",
    "-z",
    "separate-loadable-segments",
];

pub(super) fn compile(job: &ImageJob, level: CpuLevel) -> Result<Image, CompileError> {
    let machine = processor::machine(level)?;
    let context = Context::default();
    let unit =
        Module::parse(&context, &job.unit.bitcode, "unit").map_err(CompileError::internal)?;
    let image = Module::new(&context, "image");
    machine.adopt(&image);

    let mut kernels = Vec::new();
    for &index in &job.kernels {
        let signature = job.unit.kernels.get(index as usize);
        let signature = signature.ok_or_else(|| CompileError::internal("no such kernel"))?;
        let module = unit.clone();
        kernels.push(vectorise(&module, signature, job, level)?);
        machine.adopt(&module);
        image.link(module).map_err(CompileError::internal)?;
    }
    timed("optimise", || processor::optimise(&image, &machine, level))?;

    let generate =
        |form| timed("generate", || machine.generate(&image, form)).map_err(CompileError::internal);
    let code = match job.emit {
        Emit::LlvmIr => image.to_text().into_bytes(),
        Emit::Assembly => generate(CodeForm::Assembly)?,
        Emit::Binary => {
            let object = generate(CodeForm::Object)?;
            timed("link", || {
                crate::lld::link_shared(&[&object, anywarp_library::x86_support()], LINKER_FLAGS)
            })?
        }
    };
    let (target, facts) = (job.target, job.facts.clone());
    Ok(Image { target, abi_version: cpu_abi::VERSION, facts, code, kernels, warnings: Vec::new() })
}

fn vectorise(
    module: &Module<'_>,
    signature: &Signature,
    job: &ImageJob,
    level: CpuLevel,
) -> Result<ImageKernel, CompileError> {
    select_kernel::run(module, &signature.symbol)?;
    define_arithmetic::run(module);
    timed("math", || anywarp_library::link_math(module))?;
    multiply_add::run(module, level >= CpuLevel::V3);
    // A kernel may be called anything, `memcpy` included.
    let entry = format!("anywarp.entry.{}", signature.symbol);
    let simt = anywarp_simt::Job {
        signature,
        entry: &entry,
        block: job.facts.block.or(signature.required_block),
        simd: processor::simd(level),
        explain_undefined: &select_kernel::explain_undefined,
    };
    let result = timed("vectorise", || anywarp_simt::vectorise(module, &simt))?;
    Ok(ImageKernel {
        signature: signature.clone(),
        entry,
        static_shared_bytes: result.static_shared_bytes,
        arena_bytes: result.arena_bytes,
        fault_sites: result.fault_sites,
    })
}

fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = std::time::Instant::now();
    let result = work();
    tracing::debug!("{stage}: {:.1?}", start.elapsed());
    result
}
