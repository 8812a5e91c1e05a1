//! The functions that Rust code declares and leaves to us: `anywarp-device`'s stand-ins for what
//! stable Rust cannot spell, and the shims that rustc writes only when it links a program.

use anywarp_core::rust::STD_REMEDY;
use anywarp_core::{AddressSpace, CompileError, limits};
use anywarp_llvm::{AtomicOp, Builder, Module, Ordering, Value};
use anywarp_simt::portable::calls_of;

use super::{HOOK, is_mangled, path_of};
use crate::import::{names, refusal};

const ON_METAL: &str = "on Metal, `print!` and `println!` take only numbers, `bool`, `char` and \
                        `&str`, because other formatting is recursive";

pub(super) fn replace(module: &Module<'_>) -> Result<(), CompileError> {
    for function in module.functions().into_iter().filter(|it| it.is_declaration()) {
        let path = path_of(function);
        if path == "anywarp.rust.refuse.formatting" {
            function.set_name("unsupported: formatting");
            refusal::explain(module, function, ON_METAL);
        } else if let Some(name) = path.strip_prefix("anywarp.rust.") {
            for call in calls_of(function) {
                call.replace_with(expand(module, name, call)?);
            }
        } else if path.starts_with("__rustc::__rust_no_alloc_shim_is_unstable") {
            calls_of(function).into_iter().for_each(Value::erase);
        } else if path == "__rustc::__rust_alloc_error_handler"
            && let Some(handler) = module.function(&format!("{HOOK}heap_full"))
        {
            function.replace_with(handler);
        }
    }
    Ok(())
}

fn expand<'c>(module: &Module<'c>, name: &str, call: Value<'c>) -> Result<Value<'c>, CompileError> {
    let (context, builder) = (module.context(), Builder::before(module.context(), call));
    let shared = context.pointer(AddressSpace::Shared as u32);
    let at = || names::location(call);
    let unknown = || {
        let message = format!("`{name}` is from a newer anywarp-device; upgrade anywarp");
        CompileError::unsupported(at(), message)
    };
    Ok(match (&Vec::from_iter(name.split('.'))[..], &call.arguments()[..]) {
        (
            [
                "llvm",
                stem @ ("sqrt" | "fma" | "floor" | "ceil" | "trunc" | "round" | "roundeven"),
                _,
            ],
            given,
        ) => builder.call(module.intrinsic(&format!("llvm.{stem}"), &[call.ty()]), given),
        (["atomic", "add", _], &[place, value]) => {
            let relaxed = Ordering::LLVMAtomicOrderingMonotonic;
            builder.atomic_rmw(AtomicOp::LLVMAtomicRMWBinOpFAdd, place, value, relaxed)
        }
        (["shared", "dynamic"], []) => {
            let start = module.declare("anywarp.shared.dynamic", shared.function(&[]));
            builder.pointer_cast(builder.call(start, &[]), call.ty())
        }
        (["shared", "static"], [bytes, align]) => {
            let (bytes, align) = bytes.as_u64().zip(align.as_u64()).ok_or_else(unknown)?;
            if bytes.max(align) > limits::SHARED_BYTES {
                let most = limits::SHARED_BYTES >> 20;
                return Err(CompileError::limit(at(), format!("shared memory ends at {most} MiB")));
            }
            let ty = context.int(8).array(bytes);
            let variable = module.add_global("shared", ty, AddressSpace::Shared as u32);
            variable.set_initialiser(ty.undef());
            variable.set_alignment(align as u32);
            variable.internalise();
            builder.pointer_cast(variable, call.ty())
        }
        _ => return Err(unknown()),
    })
}

/// A Rust function that is still missing is `std`'s, or is part of `anywarp-device`'s support.
pub(super) fn explain_undefined(module: &Module<'_>) {
    for function in module.functions() {
        if function.is_declaration() && function.name().starts_with("anywarp.rust.") {
            function.erase();
        } else if function.is_declaration() && is_mangled(function) {
            let path = path_of(function);
            let message = match path.starts_with("__rustc::") {
                true => "panics and `alloc` need the crate to depend on anywarp-device".into(),
                false => format!("`{path}` is not in `core` or `alloc`. {STD_REMEDY}"),
            };
            refusal::explain(module, function, &message);
        }
    }
}
