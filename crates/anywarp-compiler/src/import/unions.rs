//! Keeps all of a union's bytes when it is returned or passed by value.
//!
//! clang gives a union the type of one member, and returns it as a value of that type. A value has no
//! padding, so the bytes that another member keeps there would be lost. Such unions become integers.

use anywarp_llvm::{AttributePlace, Builder, DataLayout, Module, Opcode, Type, TypeKind, Value};
use anywarp_simt::portable::only_user;
use rustc_hash::FxHashMap;

use super::all_instructions;
use super::linkage::is_kernel;
use crate::passes::pass_down::{copy_attributes, with_type};

/// Runs on the linked program, so that files are compared by the types that they declare.
pub(super) fn keep_whole(module: &Module<'_>) {
    let mut types = WholeTypes { module, known: FxHashMap::default() };
    let calls = Vec::from_iter(all_instructions(module).filter(|it| it.is(Opcode::LLVMCall)));
    for call in calls {
        types.pass_whole(call, call.arguments().len());
        if let Some(ty) = types.of_function(call.called_type()) {
            receive_whole(module, call, ty);
        }
    }
    for function in module.functions().into_iter().filter(|&it| !is_kernel(it)) {
        types.pass_whole(function, function.parameters().len());
        if let Some(ty) = types.of_function(function.value_type()) {
            return_whole(module, function, ty);
        }
    }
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

    /// `None` if the result needs no change.
    fn of_function(&mut self, ty: Type<'c>) -> Option<Type<'c>> {
        let result = self.of(ty.return_type()).ty;
        (result != ty.return_type() && !ty.is_variadic())
            .then(|| result.function(&ty.parameter_types()))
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

fn receive_whole<'c>(module: &Module<'c>, old: Value<'c>, ty: Type<'c>) {
    let (builder, arguments) = (Builder::before(module.context(), old), old.arguments());
    let new = builder.call_address(ty, old.called_value(), &arguments);
    copy_attributes(old, new, arguments.len());
    match member_stores(module.layout(), old).as_deref() {
        Some(stores @ [first, ..]) => {
            let builder = Builder::before(module.context(), *first);
            let whole = builder.store_aligned(new, first.operand(1), first.alignment());
            whole.set_volatile(first.is_volatile());
            for store in stores {
                let member = store.operand(0);
                store.erase();
                member.erase();
            }
            old.erase();
        }
        _ => old.replace_with(reinterpret(module, old, new, old.ty())),
    }
}

/// The stores with which clang puts a call's result in memory, one for each member and in their order.
fn member_stores<'c>(layout: DataLayout<'_>, call: Value<'c>) -> Option<Vec<Value<'c>>> {
    let mut members = call.users();
    let are_members = members.iter().all(|it| it.is(Opcode::LLVMExtractValue));
    (are_members && Some(members.len() as u64) == call.ty().member_count()).then_some(())?;
    members.sort_by_key(|it| it.member_indices());
    let mut start = None;
    let store_of = |(index, member): (u32, Value<'c>)| {
        let store = only_user(member).filter(|it| it.is(Opcode::LLVMStore))?;
        let (base, offset) = base_and_offset(layout, store.operand(1));
        let place = (base, offset.wrapping_sub(layout.offset_of(call.ty(), index.into()) as i64));
        let is_in_place =
            member.member_indices() == [index] && *start.get_or_insert(place) == place;
        is_in_place.then_some(store)
    };
    let stores = (0..).zip(members).map(store_of).collect::<Option<Vec<_>>>()?;
    let is_plumbing =
        |it: &Value<'c>| it.is(Opcode::LLVMGetElementPtr) || it.is(Opcode::LLVMExtractValue);
    let following = std::iter::successors(stores.first().copied(), |it| it.next_instruction());
    let effects = following.filter(|it| !is_plumbing(it)).take(stores.len());
    effects.eq(stores.iter().copied()).then_some(stores)
}

fn base_and_offset<'c>(layout: DataLayout<'_>, mut pointer: Value<'c>) -> (Value<'c>, i64) {
    let mut offset = 0_i64;
    while pointer.opcode().or_else(|| pointer.constant_opcode()) == Some(Opcode::LLVMGetElementPtr)
    {
        let (added, terms) = layout.address_terms(pointer);
        if !terms.is_empty() {
            break;
        }
        (pointer, offset) = (pointer.operand(0), offset.wrapping_add(added));
    }
    (pointer, offset)
}

fn return_whole<'c>(module: &Module<'c>, old: Value<'c>, ty: Type<'c>) {
    let (new, result) = (with_type(module, old, ty), ty.return_type());
    for end in new.instructions().into_iter().filter(|it| it.is(Opcode::LLVMRet)) {
        let value = end.operand(0);
        if value.is(Opcode::LLVMLoad) && only_user(value).is_some() {
            let builder = Builder::before(module.context(), value);
            end.set_operand(0, builder.load_aligned(result, value.operand(0), value.alignment()));
            value.erase();
        } else {
            end.set_operand(0, reinterpret(module, end, value, result));
        }
    }
    old.replace_all_uses_with(new);
    old.erase();
}

/// The bytes of `value` as another type, for use at `place`.
fn reinterpret<'c>(
    module: &Module<'c>,
    place: Value<'c>,
    value: Value<'c>,
    ty: Type<'c>,
) -> Value<'c> {
    let entry = place.block().function().entry_block();
    let start = entry.and_then(|it| it.first_ordinary()).unwrap_or(place);
    let variable = Builder::before(module.context(), start).alloca(ty);
    let builder = Builder::before(module.context(), place);
    builder.store(value, variable);
    builder.load(ty, variable)
}
