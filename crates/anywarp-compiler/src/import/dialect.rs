//! The module-wide marks of a dialect: its triple, data layout and address spaces.

use anywarp_core::CompileError;
use anywarp_core::portable::DATA_LAYOUT;
use anywarp_llvm::{AttributePlace, Module, Opcode, Type, TypeKind, Value};
use rustc_hash::FxHashSet;

use super::address_spaces::{self, SpaceMap};
use super::{all_instructions, refusal, run_passes};

const PORTABLE: SpaceMap = &[(0, 0), (1, 1), (3, 3), (4, 4)];
/// NVVM and AMDGPU, which have a space of their own for private memory.
const VENDOR: SpaceMap = &[(0, 0), (1, 1), (3, 3), (4, 4), (5, 0)];
const SPIR: SpaceMap = &[(0, 0), (1, 1), (2, 4), (3, 3), (4, 0)];

/// For IR whose layout and address spaces are already the portable ones, as our front ends' are.
pub(super) fn relabel(module: &Module<'_>) {
    module.set_triple("");
    module.set_layout(DATA_LAYOUT);
}

pub(super) fn translate(module: Module<'_>) -> Result<Module<'_>, CompileError> {
    let triple = module.triple();
    let unsupported = |message: String| Err(CompileError::unsupported(None, message));
    let spaces = match triple.split('-').next().unwrap_or_default() {
        "" => PORTABLE,
        "nvptx64" | "amdgcn" => VENDOR,
        "spir64" => SPIR,
        architecture if architecture.starts_with("spirv64") => SPIR,
        _ => {
            return unsupported(format!(
                "IR for the target `{triple}` is not supported; \
                 use nvptx64, amdgcn, spir64 or no triple"
            ));
        }
    };
    let layout = module.layout_text();
    let pointer_bytes = module.layout().size_of(module.context().pointer(0));
    if layout.split('-').any(|part| part == "E") || pointer_bytes != 8 {
        return unsupported("the data layout must be little-endian, with 64-bit pointers".into());
    }

    run_passes(&module, "strip-nonlinetable-debuginfo")?;
    refuse_narrow_pointer_bits(&module);
    // With no layout, the producer cannot have counted on any sizes.
    let types = if layout.is_empty() { Vec::new() } else { types_in_memory(&module) };
    let before: Vec<_> = types.iter().map(|&ty| shape(&module, ty)).collect();
    relabel(&module);
    if let Some((ty, _)) = types.iter().zip(before).find(|(ty, old)| shape(&module, **ty) != *old) {
        return unsupported(format!("the type `{ty}` has another layout in portable IR"));
    }
    address_spaces::remap(module, spaces)
}

/// The types whose sizes and offsets the producer may have folded into constants.
fn types_in_memory<'c>(module: &Module<'c>) -> Vec<Type<'c>> {
    let mut pending: Vec<_> = module.globals().into_iter().map(Value::value_type).collect();
    for function in module.functions() {
        for place in (0..function.parameters().len() as u32).map(AttributePlace::Parameter) {
            let by_value = ["byval", "byref"].map(|name| function.attribute(place, name));
            pending.extend(by_value.into_iter().flatten().map(|attribute| attribute.ty()));
        }
    }
    pending.extend(all_instructions(module).filter_map(
        |instruction| match instruction.opcode()? {
            Opcode::LLVMGetElementPtr => Some(instruction.indexed_type()),
            Opcode::LLVMAlloca => Some(instruction.allocated_type()).filter(|ty| !ty.is_pointer()),
            _ => None,
        },
    ));
    let (mut seen, mut types) = (FxHashSet::default(), Vec::new());
    while let Some(ty) = pending.pop() {
        if ty.is_sized() && seen.insert(ty) {
            pending.extend((0..distinct_members(ty)).map(|index| ty.member(index)));
            types.push(ty);
        }
    }
    types
}

fn distinct_members(ty: Type<'_>) -> u64 {
    match ty.kind() {
        TypeKind::LLVMStructTypeKind => ty.member_count().unwrap_or(0),
        TypeKind::LLVMArrayTypeKind => 1,
        _ => 0,
    }
}

fn shape(module: &Module<'_>, ty: Type<'_>) -> Vec<u64> {
    let layout = module.layout();
    let offsets = (0..distinct_members(ty)).map(|index| layout.offset_of(ty, index));
    offsets.chain([layout.size_of(ty)]).collect()
}

/// AMDGPU's shared and private pointers have 32 bits, and ours have 64. That is harmless until a
/// pointer is rebuilt from an integer, or kept in memory whose size does not follow its type.
fn refuse_narrow_pointer_bits(module: &Module<'_>) {
    let is_narrow =
        |ty: Type<'_>| ty.scalar().is_pointer() && module.layout().size_of(ty.scalar()) != 8;
    let is_slot_for = |address: Value<'_>, ty| {
        let base = if address.is(Opcode::LLVMAddrSpaceCast) { address.operand(0) } else { address };
        base.is(Opcode::LLVMAlloca) && base.allocated_type() == ty
    };
    for instruction in all_instructions(module) {
        let escapes = |ty, address| is_narrow(ty) && !is_slot_for(instruction.operand(address), ty);
        let depends_on_width = match instruction.opcode() {
            Some(Opcode::LLVMIntToPtr) => is_narrow(instruction.ty()),
            Some(Opcode::LLVMLoad) => escapes(instruction.ty(), 0),
            Some(Opcode::LLVMStore) => escapes(instruction.operand(0).ty(), 1),
            _ => false,
        };
        if depends_on_width {
            let message = "a 32-bit pointer cannot be kept in memory or made from an integer";
            refusal::at(module, instruction, message);
        }
    }
}
