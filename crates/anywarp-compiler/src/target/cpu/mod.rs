//! The x86-64 back end. `anywarp-simt` does the vectorising; this module tells it about the
//! processor, and takes its output through LLVM and lld.

use anywarp_core::{
    CompileError, CpuLevel, Emit, Image, ImageJob, ImageKernel, Signature, cpu_abi,
};
use anywarp_llvm::{AttributePlace, CodeForm, Context, Module, TargetMachine};
use anywarp_simt::Simd;

use crate::passes::{define_arithmetic, multiply_add, select_kernel};

const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// The vectoriser's output is already what should run. This turns its variables into SSA values,
/// removes the forms of each value that nothing uses, and tidies the loops.
const PIPELINE: &str = "function(sroa<modify-cfg>,early-cse,adce,simplifycfg,\
    instcombine<no-verify-fixpoint>,jump-threading,simplifycfg,\
    loop-mssa(licm),loop(indvars,loop-deletion),early-cse<memssa>,loop-unroll<O2>,\
    sroa<modify-cfg>,instcombine<no-verify-fixpoint>,sink,simplifycfg),globaldce";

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

fn simd(level: CpuLevel) -> Simd {
    let (register_bits, masked_element_bytes) = match level {
        CpuLevel::V2 => (128, None),
        CpuLevel::V3 => (256, Some(4)),
        CpuLevel::V4 => (512, Some(1)),
    };
    Simd {
        register_bits,
        masked_element_bytes,
        has_mask_registers: level >= CpuLevel::V4,
        has_gathers: level >= CpuLevel::V3,
    }
}

pub(super) fn compile(job: &ImageJob, level: CpuLevel) -> Result<Image, CompileError> {
    // Without this, LLVM expands a masked gather for AVX2 into a branch per lane.
    let features = if level >= CpuLevel::V3 { "+fast-gather" } else { "" };
    let machine =
        TargetMachine::new(TRIPLE, level.name(), features).map_err(CompileError::internal)?;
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
    describe_processor(&image, level);
    image.verify().map_err(CompileError::internal)?;
    timed("optimise", || image.run_passes(PIPELINE, Some(&machine)))
        .map_err(CompileError::internal)?;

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
        simd: simd(level),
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

fn describe_processor(module: &Module<'_>, level: CpuLevel) {
    let context = module.context();
    let width = simd(level).register_bits.to_string();
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        let attributes = [
            context.string_attribute("prefer-vector-width", &width),
            context.string_attribute("min-legal-vector-width", &width),
            // No C library is there for LLVM to call.
            context.string_attribute("no-builtins", ""),
            context.attribute("nounwind", 0),
        ];
        attributes.into_iter().for_each(|a| function.add_attribute(AttributePlace::Function, a));
    }
}

fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = std::time::Instant::now();
    let result = work();
    tracing::debug!("{stage}: {:.1?}", start.elapsed());
    result
}
