//! The module that Metal reads: lowered kernels, and the metadata that describes them.

use anywarp_core::metal_abi::BUFFERS;
use anywarp_core::{CompileError, MetalTarget};
use anywarp_llvm::{AttributePlace, Context, Module, Opcode, Type, TypeKind, Value};

use super::air;
use super::entry::{Argument, Entry};

const DATA_LAYOUT: &str = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-\
    f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-\
    v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32";

/// How module flags merge.
const WARN_IF_UNEQUAL: u32 = 2;
const TAKE_LARGEST: u32 = 7;

/// A module with no kernel yet. It is new, so that nothing of the source's metadata is in it.
pub(super) fn new_module(context: &Context, target: MetalTarget) -> Module<'_> {
    let module = Module::new(context, "anywarp");
    let (versions, macos) = (target.versions(), target.macos);
    let [major, minor] = versions.air;
    module.set_triple(&format!("air64_v{major}{minor}-apple-macosx{macos}.0.0"));
    module.set_layout(DATA_LAYOUT);

    let (number, text) = (|n| context.const_i32(n), |text| context.annotation_text(text));
    let add = |list, operands: &[_]| module.annotate(list, context.annotation(operands));
    let sdk = context.const_words(&[macos, 0]);
    add("llvm.module.flags", &[number(WARN_IF_UNEQUAL), text("SDK Version"), sdk]);
    for (name, limit) in [
        ("air.max_device_buffers", BUFFERS as u32),
        ("air.max_constant_buffers", BUFFERS as u32),
        ("air.max_threadgroup_buffers", BUFFERS as u32),
        ("air.max_textures", 128),
        ("air.max_read_write_textures", 8),
        ("air.max_samplers", 16),
    ] {
        add("llvm.module.flags", &[number(TAKE_LARGEST), text(name), number(limit)]);
    }
    let version = |[major, minor]: [u16; 2]| [major.into(), minor.into(), 0].map(number);
    add("air.version", &version(versions.air));
    add("air.language_version", &[&[text("Metal")][..], &version(versions.language)].concat());
    for option in [
        "air.compile.denorms_disable",
        "air.compile.fast_math_disable",
        "air.compile.framebuffer_fetch_enable",
    ] {
        add("air.compile_options", &[text(option)]);
    }
    module
}

/// Moves a lowered kernel, and what it uses, from `source` to `module`.
pub(super) fn add_kernel<'c>(
    module: &Module<'c>,
    source: &Module<'c>,
    entry: &Entry<'c>,
    name: &str,
) {
    let (context, old) = (module.context(), entry.function);
    let kernel = module.add_function(name, old.value_type());
    kernel.take_body_from(old);
    for (index, (from, to)) in (0..).zip(old.parameters().into_iter().zip(kernel.parameters())) {
        from.replace_all_uses_with(to);
        let place = AttributePlace::Parameter(index);
        old.attributes(place).into_iter().for_each(|it| kernel.add_attribute(place, it));
    }
    for name in ["convergent", "nounwind"] {
        kernel.add_attribute(AttributePlace::Function, context.attribute(name, 0));
    }
    // Apple's compiler has no C library into whose calls it could turn a loop.
    kernel.add_attribute(AttributePlace::Function, context.string_attribute("no-builtins", ""));

    for old in source.functions().into_iter().filter(|function| function.is_used()) {
        if let Some(name) = old.name().strip_prefix("air.") {
            old.replace_all_uses_with(air::declare(module, name, old.value_type()));
        }
    }
    for old in source.globals().into_iter().filter(|variable| variable.is_used()) {
        let space = old.ty().address_space().unwrap_or_default();
        let new = module.add_global(&old.name(), old.value_type(), space);
        new.set_initialiser(old.initialiser().unwrap_or(old.value_type().undef()));
        new.set_read_only(old.is_read_only());
        new.set_alignment(old.alignment());
        new.internalise();
        old.replace_all_uses_with(new);
    }

    let arguments = (0..).zip(&entry.arguments).map(|(index, it)| describe(context, index, it));
    let arguments = context.annotation(&arguments.collect::<Vec<_>>());
    let mut fields = vec![kernel, context.annotation(&[]), arguments];
    fields.extend(entry.most_threads.map(|threads| {
        context.annotation(&[
            context.annotation_text("air.max_work_group_size"),
            context.const_i32(threads),
        ])
    }));
    module.annotate("air.kernel", context.annotation(&fields));
}

fn describe<'c>(context: &'c Context, position: u32, argument: &Argument) -> Value<'c> {
    let (number, text) = (|n| context.const_i32(n), |text: &str| context.annotation_text(text));
    let mut fields = vec![number(position)];
    let (type_name, name) = match argument {
        Argument::Index { name, is_vector } => {
            fields.push(text(&format!("air.{name}")));
            (if *is_vector { "uint3" } else { "uint" }, *name)
        }
        // Every buffer is described as bytes, as its pointer's type is.
        Argument::Buffer { space, index, name, is_read_only, bytes } => {
            fields.push(text("air.buffer"));
            fields
                .extend(bytes.iter().flat_map(|&it| [text("air.buffer_size"), number(it as u32)]));
            fields.extend([text("air.location_index"), number(*index as u32), number(1)]);
            fields.push(text(if *is_read_only { "air.read" } else { "air.read_write" }));
            fields.extend([text("air.address_space"), number(*space as u32)]);
            fields.extend([text("air.arg_type_size"), number(1)]);
            fields.extend([text("air.arg_type_align_size"), number(1)]);
            ("uchar", name.as_str())
        }
    };
    fields.extend([text("air.arg_type_name"), text(type_name), text("air.arg_name"), text(name)]);
    context.annotation(&fields)
}

/// Fails if lowering has left anything that Apple's compiler is not known to take.
pub(super) fn audit(function: Value<'_>) -> Result<(), CompileError> {
    let mut known = rustc_hash::FxHashSet::default();
    for instruction in function.instructions() {
        let has_known_callee = match instruction.callee() {
            Some(callee) => !known.insert(callee) || air::is_known(callee),
            None => !instruction.is(Opcode::LLVMCall),
        };
        let has_air_types = has_air_type(instruction.ty())
            && (!instruction.is(Opcode::LLVMStore) || has_air_type(instruction.operand(0).ty()));
        if !has_known_callee || !has_air_types || !is_air_operation(instruction) {
            return Err(CompileError::internal(format!("Metal cannot take `{instruction}`")));
        }
    }
    Ok(())
}

fn has_air_type(ty: Type<'_>) -> bool {
    use TypeKind::*;
    match ty.kind() {
        LLVMVoidTypeKind | LLVMHalfTypeKind | LLVMFloatTypeKind | LLVMPointerTypeKind => true,
        LLVMIntegerTypeKind => ty.int_bits() <= Some(64),
        LLVMVectorTypeKind => ty.member_count() <= Some(4) && has_air_type(ty.scalar()),
        _ => false,
    }
}

fn is_air_operation(instruction: Value<'_>) -> bool {
    use Opcode::*;
    let is_device =
        |value: Value<'_>| value.ty().address_space() == Some(air::Space::Device as u32);
    match instruction.opcode() {
        Some(LLVMPtrToInt) => is_device(instruction.operand(0)),
        Some(LLVMIntToPtr) => is_device(instruction),
        Some(LLVMLoad | LLVMStore) => !super::memory::is_atomic(instruction),
        Some(
            LLVMUnreachable | LLVMAddrSpaceCast | LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence
            | LLVMFRem | LLVMFPToSI | LLVMFPToUI | LLVMSIToFP | LLVMUIToFP,
        ) => false,
        _ => true,
    }
}
