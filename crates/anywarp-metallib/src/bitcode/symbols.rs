//! Variables and functions: their records, and their names and signatures in LLVM 14.

use anywarp_llvm::{Linkage, Type, Value};

use super::Writer;
use super::codes::module;
use super::stream::{Record, alignment};
use crate::{Error, refuse};

/// Intrinsics that return nothing and only inform the optimiser. Their calls are left out.
const HINTS: &[&str] =
    &["assume", "lifetime.start", "lifetime.end", "experimental.noalias.scope.decl", "donothing"];

/// Intrinsics that LLVM 14 has, with the same operands and meaning.
#[rustfmt::skip]
const INTRINSICS: &[&str] = &[
    "memcpy", "memmove", "memset", "trap", "expect",
    "abs", "smin", "smax", "umin", "umax", "fshl", "fshr",
    "bswap", "bitreverse", "ctlz", "cttz", "ctpop",
    "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "fptosi.sat", "fptoui.sat",
    "sadd.with.overflow", "ssub.with.overflow", "smul.with.overflow",
    "uadd.with.overflow", "usub.with.overflow", "umul.with.overflow",
    "fma", "fmuladd", "fabs", "copysign", "sqrt", "canonicalize",
    "minnum", "maxnum", "minimum", "maximum",
    "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven",
];

fn is_one_of(function: Value<'_>, names: &[&str]) -> bool {
    let name = function.intrinsic_name();
    name.as_deref().and_then(|it| it.strip_prefix("llvm.")).is_some_and(|it| names.contains(&it))
}

pub(super) fn is_hint(function: Value<'_>) -> bool {
    is_one_of(function, HINTS)
}

/// Whether a function is left out: a hint, or an intrinsic that nothing calls.
pub(super) fn is_omitted(function: Value<'_>) -> bool {
    is_hint(function) || function.is_intrinsic() && !function.is_used()
}

/// What the pointers that one of Apple's functions takes must point to; `None` where `i8` will do.
pub(super) fn required_pointee(function: Value<'_>) -> Result<Option<Type<'_>>, Error> {
    let signature = function.value_type();
    let (result, parameters) = (signature.return_type(), signature.parameter_types());
    if !function.is_declaration() || !parameters.iter().any(|it| it.is_pointer()) {
        return Ok(None);
    }
    let name = function.name();
    let Some(operation) = name.strip_prefix("air.") else { return Ok(None) };
    let pointee = match operation.split('.').next() {
        // A store returns nothing, and takes its value second.
        Some("atomic") if result.is_void() => parameters.get(1).copied(),
        Some("atomic" | "sincos" | "fast_sincos" | "modf" | "fast_modf") => Some(result),
        _ => None,
    };
    match pointee {
        Some(_) => Ok(pointee),
        None => refuse(format!("`{name}`, since the types behind its pointers are not known")),
    }
}

/// LLVM 14 spells the pointee in an intrinsic's name: `p1i8` for `p1`.
fn name_of(global: Value<'_>) -> Result<String, Error> {
    let name = global.name();
    if !global.is_function() || !name.starts_with("llvm.") {
        return Ok(name);
    }
    if !is_one_of(global, INTRINSICS) {
        return refuse(format!("the intrinsic `{name}`"));
    }
    let is_pointer = |part: &str| part.strip_prefix('p').is_some_and(|n| n.parse::<u32>().is_ok());
    let typed = |part: &str| if is_pointer(part) { format!("{part}i8") } else { part.to_owned() };
    Ok(name.split('.').map(typed).collect::<Vec<_>>().join("."))
}

fn linkage(global: Value<'_>) -> Result<u64, Error> {
    use Linkage::*;
    Ok(match global.linkage() {
        LLVMExternalLinkage => 0,
        LLVMAppendingLinkage => 2,
        LLVMInternalLinkage => 3,
        LLVMPrivateLinkage => 9,
        LLVMWeakAnyLinkage => 16,
        LLVMWeakODRLinkage => 17,
        LLVMLinkOnceAnyLinkage => 18,
        LLVMLinkOnceODRLinkage => 19,
        _ => return refuse(format!("the linkage of `{}`", global.name())),
    })
}

/// Of a function or a call.
pub(super) fn calling_convention(value: Value<'_>) -> Result<u64, Error> {
    const C: u32 = 0;
    const FAST: u32 = 8;
    match value.calling_convention() {
        convention @ (C | FAST) => Ok(convention.into()),
        other => refuse(format!("the calling convention {other}")),
    }
}

impl<'c> Writer<'c> {
    /// The record of a variable or function, whose name is added to `names`.
    pub(super) fn symbol(
        &mut self,
        global: Value<'c>,
        names: &mut Vec<u8>,
    ) -> Result<Record, Error> {
        let name = name_of(global)?;
        if global.has_object_file_properties() {
            return refuse(format!("the section, comdat or visibility of `{name}`"));
        }
        let mut operands =
            vec![names.len() as u64, name.len() as u64, self.types.contents(global)?];
        names.extend(name.as_bytes());
        let space = u64::from(global.ty().address_space().unwrap_or(0));
        let (linkage, align) = (linkage(global)?, alignment(global.alignment()));
        let unnamed = global.unnamed_address_code();

        if global.is_function() {
            if global.has_function_extras() || space != 0 {
                return refuse(format!("the personality, data or address space of `{name}`"));
            }
            let attributes = self.attributes.list(global, global.parameters().len())?;
            operands.extend([calling_convention(global)?, global.is_declaration().into()]);
            // The zeros are the section, visibility and collector.
            operands.extend([linkage, attributes, align, 0, 0, 0, unnamed]);
            return Ok((module::FUNCTION, operands));
        }
        if global.is_thread_local() {
            return refuse(format!("the thread-local variable `{name}`"));
        }
        const EXPLICIT_TYPE: u64 = 2;
        let initialiser = match global.initialiser() {
            Some(value) => self.plain_constant(value)? + 1,
            None => 0,
        };
        operands.push(space << 2 | EXPLICIT_TYPE | u64::from(global.is_read_only()));
        // The zeros are the section, visibility and thread-local mode.
        operands.extend([initialiser, linkage, align, 0, 0, 0, unnamed]);
        operands.push(global.is_externally_initialised().into());
        Ok((module::VARIABLE, operands))
    }
}
