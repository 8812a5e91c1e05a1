//! What Metal lacks, found while the line tables are still there.

use anywarp_core::metal_abi::{BUFFERS, Bindings, SHARED_BYTES};
use anywarp_core::{CompileError, CompileErrorKind, Diagnostic, Signature};
use anywarp_llvm::{Module, Opcode, Type, TypeKind, Value};
use anywarp_simt::portable::{
    Builtin, Refusals, accessed, callees, calls_of, is_per_thread, is_shared_variable, location,
    reverse_post_order,
};
use rustc_hash::FxHashSet;

use super::builtins::COUNTER_BYTES;
use super::code::intrinsic_of;
use super::memory::is_atomic;
use super::pointers::shared_bytes;
use crate::target::gpu::hidden::Field;

const DOUBLE: &str = "`double` arithmetic is not supported on Metal; write `float` and literals \
    such as `1.0f`, or compute `double` as `float` with --double-as-float";

/// Adds Metal's own refusals to those of every GPU.
pub(super) fn check<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    signature: &Signature,
    mut refusals: Refusals<'c>,
) -> Result<(), CompileError> {
    // One expression is many instructions, so each line is reported once.
    let mut reported = FxHashSet::default();
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        let Some(message) = problem(module, instruction) else { continue };
        let line = location(instruction).map(|at| (at.file, at.line));
        reported.insert((line, message.clone())).then(|| refusals.add(instruction, message));
    }
    refuse_calls(module, kernel, &mut refusals);

    let limits = past_limits(module, signature).into_iter();
    let mut diagnostics: Vec<_> =
        limits.map(|message| Diagnostic::error(signature.location.clone(), message)).collect();
    let kind = match refusals.into_result() {
        Ok(()) if diagnostics.is_empty() => return Ok(()),
        Ok(()) => CompileErrorKind::Limit,
        Err(error) => {
            diagnostics.extend(error.diagnostics);
            error.kind
        }
    };
    // A merged instruction has no line, and adds nothing to one that has.
    let has_line = |it: &Diagnostic| it.location.as_ref().is_some_and(|at| at.line > 0);
    let located: FxHashSet<_> =
        diagnostics.iter().filter(|it| has_line(it)).map(|it| it.message.clone()).collect();
    diagnostics.retain(|it| has_line(it) || !located.contains(&it.message));
    for diagnostic in diagnostics.iter_mut().filter(|it| !has_line(it)) {
        diagnostic.location = signature.location.clone().or(diagnostic.location.take());
    }
    Err(CompileError { kind, diagnostics })
}

fn problem<'c>(module: &Module<'c>, instruction: Value<'c>) -> Option<String> {
    let mut values = instruction.operands();
    values.push(instruction);
    if let Some(bits) = values.iter().find_map(|value| wide_integer(value.ty())) {
        return Some(format!("{bits}-bit integers are not supported on Metal"));
    }
    if let Some((_, ty)) = accessed(instruction).filter(|_| is_atomic(instruction)) {
        let bits = module.layout().bits_of(ty);
        return match ty.is_vector() {
            true => Some("an atomic operation on a vector is not supported on Metal".into()),
            false => (bits > 32).then(|| format!("{bits}-bit atomics are not supported on Metal")),
        };
    }
    let is_double = |value: &Value<'_>| value.ty().scalar().kind() == TypeKind::LLVMDoubleTypeKind;
    (values.iter().any(is_double) && computes(instruction)).then(|| DOUBLE.into())
}

fn wide_integer(ty: Type<'_>) -> Option<u32> {
    match ty.member_count() {
        Some(count) if ty.kind() == TypeKind::LLVMStructTypeKind => {
            (0..count).find_map(|index| wide_integer(ty.member(index)))
        }
        Some(_) => wide_integer(ty.member(0)),
        None => ty.int_bits().filter(|&bits| bits > 64),
    }
}

/// Whether it does more with a float than move it, compare it or change its format.
fn computes(instruction: Value<'_>) -> bool {
    use Opcode::*;
    const ON_BITS: [&str; 9] = [
        "fabs",
        "copysign",
        "is.fpclass",
        "minnum",
        "maxnum",
        "minimum",
        "maximum",
        "minimumnum",
        "maximumnum",
    ];
    let is_arithmetic = matches!(
        instruction.opcode(),
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMFPToSI | LLVMFPToUI)
    );
    is_arithmetic || intrinsic_of(instruction).is_some_and(|it| !ON_BITS.contains(&it.as_str()))
}

/// Address spaces are inferred within one function, so no call may stay.
fn refuse_calls<'c>(module: &Module<'c>, kernel: Value<'c>, refusals: &mut Refusals<'c>) {
    for function in module.functions().into_iter().filter(|f| !f.is_declaration() && *f != kernel) {
        let reached = reverse_post_order(callees(function), callees);
        let (in_cycle, others): (Vec<_>, Vec<_>) = calls_of(function)
            .into_iter()
            .partition(|call| reached.contains(&call.block().function()));
        for &call in &in_cycle {
            refusals.add(call, "recursion is not supported on Metal".into());
        }
        // Where a cycle is reached, the functions that hold it need not be the recursive ones.
        let reaches_cycle =
            || reached.iter().any(|&it| reverse_post_order(callees(it), callees).contains(&it));
        if let Some(&call) = others.first().filter(|_| !is_per_thread(function) && !reaches_cycle())
        {
            let message = "this function is too large to inline at every call, which Metal needs";
            refusals.add_limit(call, message.into());
        }
    }
}

fn past_limits(module: &Module<'_>, signature: &Signature) -> Vec<String> {
    let calls = |builtin| {
        let is_it = |it: &Value<'_>| Builtin::of_function(*it) == Some(builtin) && it.is_used();
        module.functions().iter().any(is_it)
    };
    let (name, mut messages) = (&signature.name, Vec::new());

    let fields = [Field::State, Field::Dimensions, Field::DynamicSharedBytes];
    let takes_hidden = calls(Builtin::Trap) || fields.iter().any(|it| !it.calls(module).is_empty());
    let bindings = Bindings::new(signature, takes_hidden);
    if bindings.buffer_count() > BUFFERS {
        let (count, pointers) = (bindings.buffer_count(), bindings.pointers.len());
        let rest = if count > pointers { " and one for its other values" } else { "" };
        messages.push(format!(
            "`{name}` needs {count} buffers, one for each pointer parameter{rest}; Metal's limit \
             is {BUFFERS}, and pointers in a struct take none"
        ));
    }

    let variables =
        module.globals().into_iter().filter(|&it| is_shared_variable(it) && it.is_used());
    let counter = if calls(Builtin::BarrierCount) { COUNTER_BYTES } else { 0 };
    let bytes = shared_bytes(module, variables, counter);
    if bytes > SHARED_BYTES {
        messages.push(format!(
            "`{name}` needs {bytes} bytes of shared memory; Metal's limit for threadgroup memory \
             is {SHARED_BYTES}"
        ));
    }
    messages
}
