//! Keeps all of a union's bytes when it is returned or passed by value.
//!
//! clang gives a union the type of one member, and returns it as a value of that type. A value has no
//! padding, so the bytes that another member keeps there would be lost. Such unions become integers.

use anywarp_llvm::{AttributePlace, Module, Opcode, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::linkage::is_kernel;
use super::{all_instructions, results};

/// Comes before linking, which may give a union the name of a struct.
pub(super) fn keep_whole(module: &Module<'_>) {
    let mut types = WholeTypes { module, known: FxHashMap::default() };
    for call in all_instructions(module).filter(|it| it.is(Opcode::LLVMCall)) {
        types.pass_whole(call, call.arguments().len());
    }
    for function in module.functions().into_iter().filter(|&it| !is_kernel(it)) {
        types.pass_whole(function, function.parameters().len());
    }
    results::retype(module, |ty| types.of(ty).ty);
}

struct WholeTypes<'m, 'c> {
    module: &'m Module<'c>,
    known: FxHashMap<Type<'c>, Whole<'c>>,
}

#[derive(Clone, Copy)]
struct Whole<'c> {
    /// Of the same size, alignment and offsets, with no gap inside a union.
    ty: Type<'c>,
    /// Whether the original has bytes that its values leave out.
    has_gaps: bool,
}

impl<'c> WholeTypes<'_, 'c> {
    fn of(&mut self, ty: Type<'c>) -> Whole<'c> {
        let known = self.known.get(&ty).copied().unwrap_or_else(|| self.work_out(ty));
        self.known.insert(ty, known);
        known
    }

    fn work_out(&mut self, ty: Type<'c>) -> Whole<'c> {
        let (layout, count) = (self.module.layout(), ty.member_count().unwrap_or(0));
        match ty.kind() {
            _ if !ty.is_sized() => Whole { ty, has_gaps: false },
            TypeKind::LLVMArrayTypeKind => {
                let element = self.of(ty.member(0));
                Whole { ty: element.ty.array(count), ..element }
            }
            TypeKind::LLVMStructTypeKind => {
                let old = Vec::from_iter((0..count).map(|index| ty.member(index)));
                let members = Vec::from_iter(old.iter().map(|&it| self.of(it)));
                let new = Vec::from_iter(members.iter().map(|it| it.ty));
                let has_gaps = members.iter().any(|it| it.has_gaps)
                    || old.iter().map(|&it| layout.size_of(it)).sum::<u64>() != layout.size_of(ty);
                let is_union = ty.struct_identifier().is_some_and(|it| it.starts_with("union."));
                let ty = match new == old {
                    _ if is_union && has_gaps => self.integers(ty),
                    true => ty,
                    false if ty.has_packed_fields() => self.integers(ty),
                    false => self.module.context().struct_of(&new),
                };
                Whole { ty, has_gaps }
            }
            _ => Whole { ty, has_gaps: layout.bits_of(ty).div_ceil(8) != layout.size_of(ty) },
        }
    }

    fn integers(&self, ty: Type<'c>) -> Type<'c> {
        let (context, layout) = (self.module.context(), self.module.layout());
        let align = layout.align_of(ty);
        let unit =
            if align > 8 { context.int(32).vector(align / 4) } else { context.int(8 * align) };
        unit.array(layout.size_of(ty) / u64::from(align))
    }

    /// Of a function or a call. A GPU's code generator may copy a parameter member by member.
    fn pass_whole(&mut self, holder: Value<'c>, parameters: usize) {
        for place in (0..parameters as u32).map(AttributePlace::Parameter) {
            if let Some(old) = holder.attribute(place, "byval") {
                let new = self.module.context().type_attribute("byval", self.of(old.ty()).ty);
                holder.add_attribute(place, new);
            }
        }
    }
}
