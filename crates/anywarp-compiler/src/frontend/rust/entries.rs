//! Kernels, from the entries that `#[kernel]` writes.
//!
//! An entry is named `anywarp.kernel.NAME(PARAMETER,...)`, and takes the address of a tuple of the
//! arguments. The kernel that is built around it takes each slice as a pointer in its place, and
//! as a length after all the others.

use anywarp_core::portable::KERNEL_ATTRIBUTE;
use anywarp_core::{CompileError, Scalar, Type};
use anywarp_llvm::{AttributePlace, Builder, Context, DebugType, Module, Value};

use super::{describe, mark};
use crate::frontend::{KernelSource, ParameterSource};
use crate::import::names;

/// A kernel's parameter, and where its value goes in the tuple.
struct Part {
    source: ParameterSource,
    offset: u64,
}

pub(super) fn build(module: &Module<'_>) -> Result<Vec<KernelSource>, CompileError> {
    let mut kernels = Vec::new();
    for entry in module.functions() {
        let symbol = entry.name();
        let Some(declaration) = symbol.strip_prefix("anywarp.kernel.") else { continue };
        // The entry is a macro's. Its last call is of the user's function.
        let function = entry.instructions().into_iter().rev().find_map(Value::callee);
        let location = function.and_then(names::definition);
        let invalid = |message| CompileError::invalid(location.clone(), message);
        let parts = declaration.strip_suffix(')').and_then(|it| it.split_once('('));
        let tuple = entry.debug_parameter(0).and_then(DebugType::base);
        let (Some((name, list)), Some(tuple)) = (parts, tuple) else {
            return Err(invalid(format!("`{symbol}` is not an entry that `#[kernel]` wrote")));
        };
        // Other toolchains need a kernel to be `#[no_mangle]`.
        if let Some(function) = function.filter(|function| function.name() == name) {
            function.set_name(&format!("{name}.function"));
            function.internalise();
        }
        if module.function(name).or(module.global(name)).is_some() {
            return Err(invalid(format!("another kernel or exported symbol is named `{name}`")));
        }
        let parts = parts_of(tuple, list)
            .map_err(|(which, why)| invalid(format!("{which} of `{name}` is refused: {why}")))?;
        entry.set_name(&format!("{name}.entry"));
        entry.internalise();
        mark(module, entry, "alwaysinline");
        define(module, name, entry, tuple, &parts);
        let parameters = parts.into_iter().map(|part| part.source).collect();
        kernels.push(KernelSource {
            name: name.into(),
            symbol: name.into(),
            location,
            parameters,
            return_lines: None,
        });
    }
    Ok(kernels)
}

/// An error names the parameter, and says what is wrong with it.
fn parts_of(tuple: DebugType<'_>, names: &str) -> Result<Vec<Part>, (String, String)> {
    let (mut parts, mut lengths) = (Vec::new(), Vec::new());
    // `()` is a basic type.
    let members = if tuple.name() == "()" { Vec::new() } else { tuple.members() };
    for (index, (member, name)) in (0..).zip(members.into_iter().zip(names.split(','))) {
        let Some(ty) = member.base() else { continue };
        let type_name = describe::name(ty);
        let refuse = |why| (format!("the parameter `{name}: {type_name}`"), why);
        let part = |name: &str, type_name: &str, ty, align, offset| {
            let (name, type_name) = (name.into(), type_name.into());
            let source = ParameterSource { name, type_name, ty, align, handle_kind: None };
            Part { source, offset: member.offset() + offset }
        };
        if let Some(slice) = describe::slice(ty) {
            let slice = slice.map_err(refuse)?;
            parts.push(part(name, &type_name, slice.pointer, 8, slice.offsets[0]));
            let length = Type::Length { of: index, element: slice.element.into() };
            let name = format!("{name}.len");
            lengths.push(part(&name, &slice.element_name, length, 8, slice.offsets[1]));
        } else if ty.size() == 0 {
            return Err(refuse("it has no size".into()));
        } else {
            parts.push(part(name, &type_name, describe::value(ty).map_err(refuse)?, ty.align(), 0));
        }
    }
    parts.append(&mut lengths);
    Ok(parts)
}

fn ir_type<'c>(context: &'c Context, ty: &Type) -> anywarp_llvm::Type<'c> {
    match ty {
        Type::Scalar(Scalar::Bool) => context.int(1),
        Type::Scalar(Scalar::F32) => context.f32(),
        Type::Scalar(Scalar::F64) => context.f64(),
        Type::Scalar(_) | Type::Length { .. } => context.int(8 * ty.size() as u32),
        _ => context.pointer(0),
    }
}

fn define<'c>(
    module: &Module<'c>,
    name: &str,
    entry: Value<'c>,
    tuple: DebugType<'_>,
    parts: &[Part],
) {
    let context = module.context();
    let types = Vec::from_iter(parts.iter().map(|part| ir_type(context, &part.source.ty)));
    let kernel = module.add_function(name, context.void().function(&types));
    kernel.add_attribute(AttributePlace::Function, context.string_attribute(KERNEL_ATTRIBUTE, ""));
    let builder = Builder::at_end(context, kernel.append_block());
    let arguments = builder.alloca(context.int(8).array(tuple.size()));
    arguments.set_alignment(tuple.align() as u32);
    for (part, given) in parts.iter().zip(kernel.parameters()) {
        let place = builder.add_constant_bytes(arguments, part.offset as i64);
        match part.source.ty {
            Type::Scalar(Scalar::Bool) => {
                builder.store(builder.resize(given, context.int(8)), place)
            }
            Type::Scalar(_) | Type::Length { .. } | Type::Pointer { .. } => {
                builder.store(given, place)
            }
            ref aggregate => {
                let size = context.const_i64(aggregate.size());
                let copy = module.intrinsic("llvm.memcpy", &[place.ty(), given.ty(), size.ty()]);
                let call = builder.call(copy, &[place, given, size, context.const_bool(false)]);
                for place in [0, 1].map(AttributePlace::Parameter) {
                    call.add_attribute(place, context.attribute("align", part.source.align));
                }
                call
            }
        };
    }
    builder.call(entry, &[arguments]);
    builder.ret(None);
}
