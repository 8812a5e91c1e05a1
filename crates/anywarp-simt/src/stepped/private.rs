//! A checked kernel's private variables: which become values, and which stay in memory and are watched.

use anywarp_core::CompileError;
use anywarp_core::stepped_abi::{Hook, SiteKind};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Type, TypeKind, Value};

use super::hooks::Hooks;
use crate::scalar::simplify::BY_VALUE;
use crate::scalar::validate::alloca_bytes;
use crate::{intrinsic, ir};

/// After each watched variable, so that a pointer to its end is not one to another.
const GAP_BYTES: u64 = 16;

/// What is done with a variable's address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    /// Only accesses at fixed offsets inside it.
    Inside,
    Unknown,
    /// An access at a fixed offset lies outside it, or is misaligned.
    Wrong,
}

/// Splits structs into values, so that the pointers in them can be traced. LLVM would delete an
/// access outside a variable, so those that may have one are kept whole.
pub fn split_variables(module: &Module<'_>) -> Result<(), CompileError> {
    let context = module.context();
    let keep = module.declare("anywarp.simt.keep", context.void().function(&[context.pointer(0)]));
    for variable in module.functions().into_iter().flat_map(variables_of) {
        let is_kept = match usage(module, variable) {
            Usage::Inside => false,
            Usage::Unknown => has_array(variable.allocated_type()),
            Usage::Wrong => true,
        };
        if let Some(next) = variable.next_instruction().filter(|_| is_kept) {
            Builder::before(context, next).call(keep, &[variable]);
        }
    }
    module.run_passes("function(sroa<preserve-cfg>)", None).map_err(CompileError::internal)?;
    ir::calls_of(keep).into_iter().for_each(Value::erase);
    keep.erase();
    Ok(())
}

/// Whether no access to the variable can be wrong, and its address goes nowhere.
pub fn needs_no_watch<'c>(module: &Module<'c>, variable: Value<'c>) -> bool {
    usage(module, variable) == Usage::Inside
}

/// Tells the host of these variables of `function`, for as long as that runs.
pub fn announce<'c>(hooks: &Hooks<'_, 'c>, function: Value<'c>, variables: &[Value<'c>]) {
    let (module, context) = (hooks.module, hooks.module.context());
    for &variable in variables {
        let (bytes, before) = (alloca_bytes(module, variable), hooks.before(variable));
        let padded = before.builder.alloca(context.int(8).array(bytes + GAP_BYTES));
        padded.set_alignment(variable.alignment());
        let parameter = context.const_i32(copied_parameter(function, variable).unwrap_or(u32::MAX));
        before.call(Hook::Private, SiteKind::Other, &[padded, context.const_i64(bytes), parameter]);
        variable.replace_with(padded);
    }
    // The caller has made a copy for it.
    let copies = (0..).zip(function.parameters()).filter_map(|(index, parameter)| {
        Some((parameter, function.attribute(AttributePlace::Parameter(index), "byval")?.ty()))
    });
    let announce_copy = |(parameter, ty): (Value<'c>, Type<'c>)| {
        let bytes = context.const_i64(module.layout().size_of(ty));
        let arguments = [parameter, bytes, context.const_i32(u32::MAX)];
        hooks.at_start_of(function).call(Hook::Private, SiteKind::Other, &arguments)
    };
    let count = variables.len() + copies.map(announce_copy).count();
    let ends = function.blocks().into_iter().filter_map(|block| block.terminator());
    for end in ends.filter(|end| end.is(Opcode::LLVMRet) && count > 0) {
        hooks.before(end).call(Hook::Leave, SiteKind::Other, &[context.const_i32(count as u32)]);
    }
}

fn copied_parameter<'c>(kernel: Value<'c>, variable: Value<'c>) -> Option<u32> {
    variable.has_metadata(BY_VALUE).then_some(())?;
    let fills = |it: Value<'c>| it.users().into_iter().any(|user| user.operand(0) == variable);
    (0..).zip(kernel.parameters()).find(|&(_, it)| fills(it)).map(|(index, _)| index)
}

pub fn variables_of(function: Value<'_>) -> Vec<Value<'_>> {
    function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMAlloca)).collect()
}

fn has_array(ty: Type<'_>) -> bool {
    match ty.kind() {
        TypeKind::LLVMArrayTypeKind => true,
        TypeKind::LLVMStructTypeKind => {
            (0..ty.member_count().unwrap_or(0)).any(|index| has_array(ty.member(index)))
        }
        _ => false,
    }
}

fn usage<'c>(module: &Module<'c>, variable: Value<'c>) -> Usage {
    let (layout, size) = (module.layout(), alloca_bytes(module, variable));
    let (mut worst, mut pending) = (Usage::Inside, vec![(variable, 0_i64)]);
    while let Some((pointer, offset)) = pending.pop() {
        let touches = |bytes: u64, align: u32| {
            let end = u64::try_from(offset).ok().and_then(|start| start.checked_add(bytes));
            let is_right =
                end.is_some_and(|end| end <= size) && offset % i64::from(align.max(1)) == 0;
            if is_right { Usage::Inside } else { Usage::Wrong }
        };
        for user in pointer.users() {
            let name = intrinsic::name_of(user).unwrap_or_default();
            let usage = match (user.opcode(), ir::accessed(user)) {
                (Some(Opcode::LLVMStore), _) if user.operand(0) == pointer => Usage::Unknown,
                (Some(Opcode::LLVMLoad | Opcode::LLVMStore), Some((_, ty))) => {
                    touches(layout.stored_size_of(ty), user.alignment())
                }
                (Some(Opcode::LLVMAddrSpaceCast), _) => {
                    pending.push((user, offset));
                    Usage::Inside
                }
                (Some(Opcode::LLVMGetElementPtr), _) if user.ty().is_pointer() => {
                    match layout.address_terms(user) {
                        (added, terms) if terms.is_empty() => {
                            pending.push((user, offset.wrapping_add(added)));
                            Usage::Inside
                        }
                        _ => Usage::Unknown,
                    }
                }
                _ if intrinsic::is_hint(&name) => Usage::Inside,
                _ if name.starts_with("llvm.mem") => {
                    let place = AttributePlace::Parameter((user.operand(0) != pointer).into());
                    let align = user.attribute(place, "align").map_or(1, |it| it.number() as u32);
                    user.operand(2).as_u64().map_or(Usage::Unknown, |bytes| touches(bytes, align))
                }
                _ => Usage::Unknown,
            };
            worst = worst.max(usage);
        }
    }
    worst
}
