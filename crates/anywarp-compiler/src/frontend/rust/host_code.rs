//! What rustc put in for the host: unwinding, attributes, assembly and SSE.

use anywarp_core::CompileError;
use anywarp_llvm::{AttributePlace, Builder, FloatTest, Module, Opcode, Value};

use crate::import::refusal;

const REMEDY: &str = "write it in plain Rust, under `#[cfg(anywarp)]`, or turn on the crate's \
                      feature for portable code";

pub(super) fn remove(module: &Module<'_>) -> Result<(), CompileError> {
    if module.has_top_level_assembly() {
        let message = format!("`global_asm!` is the host's assembly, and not a kernel's; {REMEDY}");
        return Err(CompileError::unsupported(None, message));
    }
    // Nothing unwinds, though `core` was built to.
    super::run_passes(module, "function(lower-invoke,unreachableblockelim)")?;
    for function in module.functions().into_iter().filter(|it| !it.is_intrinsic()) {
        function.clear_personality();
        // The first three would stop inlining, and the rest were inferred without our definitions.
        for name in ["target-cpu", "target-features", "probe-stack", "memory", "nosync", "nofree"] {
            function.remove_attribute(AttributePlace::Function, name);
        }
        for call in function.instructions() {
            if call.is(Opcode::LLVMCall) {
                translate(module, call);
            }
        }
    }
    Ok(())
}

fn translate<'c>(module: &Module<'c>, call: Value<'c>) {
    let name = call.callee().map(Value::name).unwrap_or_default();
    let refusal = if let Some((text, _)) = call.called_value().assembly_parts() {
        // `black_box` is empty assembly that looks at an address.
        let does_nothing = text.trim().is_empty() && call.ty().is_void();
        (!does_nothing).then(|| "the host's inline assembly (`asm!`)".into())
    } else if let Some(instruction) = name.strip_prefix("llvm.x86.") {
        if let Some(result) = sse(module, instruction, call) {
            return call.replace_with(result);
        }
        (instruction != "sse2.pause").then(|| format!("the x86 intrinsic `{instruction}`"))
    } else {
        return;
    };
    if let Some(what) = refusal {
        refusal::at(module, call, &format!("{what} cannot run in a kernel; {REMEDY}"));
    }
    if call.ty().is_void() { call.erase() } else { call.replace_with(call.ty().zero()) }
}

/// Crates for vectors use SSE on every x86-64 host. Most of it is plain IR already.
fn sse<'c>(module: &Module<'c>, instruction: &str, call: Value<'c>) -> Option<Value<'c>> {
    use FloatTest::*;
    let (context, builder) = (module.context(), Builder::before(module.context(), call));
    let choose = |test, a, b| builder.select(builder.fcmp(test, a, b), a, b);
    let first_only = |whole, rest| {
        let zero = context.const_i32(0);
        builder.insert_element(rest, builder.extract_element(whole, zero), zero)
    };
    Some(match (instruction, &call.arguments()[..]) {
        ("sse.min.ps" | "sse2.min.pd", &[a, b]) => choose(LLVMRealOLT, a, b),
        ("sse.max.ps" | "sse2.max.pd", &[a, b]) => choose(LLVMRealOGT, a, b),
        ("sse.min.ss" | "sse2.min.sd", &[a, b]) => first_only(choose(LLVMRealOLT, a, b), a),
        ("sse.max.ss" | "sse2.max.sd", &[a, b]) => first_only(choose(LLVMRealOGT, a, b), a),
        ("sse.cmp.ps" | "sse2.cmp.pd", &[a, b, test]) => {
            let tests = [
                LLVMRealOEQ,
                LLVMRealOLT,
                LLVMRealOLE,
                LLVMRealUNO,
                LLVMRealUNE,
                LLVMRealUGE,
                LLVMRealUGT,
                LLVMRealORD,
            ];
            let (test, lanes) =
                (*tests.get(test.as_u64()? as usize)?, a.ty().member_count()? as u32);
            let integers = context.int(128 / lanes).vector(lanes);
            builder.bitcast(builder.resize_signed(builder.fcmp(test, a, b), integers), a.ty())
        }
        ("sse2.cvttps2dq", &[a]) => {
            // What does not fit becomes the least integer.
            let limit = a.ty().float_constant(2_147_483_648.0);
            let saturate = module.intrinsic("llvm.fptosi.sat", &[call.ty(), a.ty()]);
            let least = call.ty().constant(i32::MIN.into());
            builder.select(builder.fcmp(LLVMRealOLT, a, limit), builder.call(saturate, &[a]), least)
        }
        _ => return None,
    })
}
