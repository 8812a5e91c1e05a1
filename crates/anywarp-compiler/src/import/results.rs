//! Gives the aggregates that functions return another type of the same layout.

use anywarp_llvm::{Builder, DataLayout, Module, Opcode, Type, TypeKind, Value, ValueKind};
use anywarp_simt::portable::{is_struct, only_user, variable_for};
use rustc_hash::FxHashMap;

use super::{all_instructions, declarations};
use crate::passes::pass_down::{copy_attributes, with_type};

/// Changes every function and call alike. `choose` must keep a type's size, alignment and offsets.
pub(super) fn retype<'c>(module: &Module<'c>, mut choose: impl FnMut(Type<'c>) -> Type<'c>) {
    let mut changed = |ty: Type<'c>| {
        let result = choose(ty.return_type());
        (result != ty.return_type() && !ty.is_variadic())
            .then(|| result.function(&ty.parameter_types()))
    };
    for call in Vec::from_iter(all_instructions(module).filter(|it| it.is(Opcode::LLVMCall))) {
        changed(call.called_type()).inspect(|&ty| retype_call(module, call, ty));
    }
    for function in module.functions() {
        changed(function.value_type()).inspect(|&ty| retype_function(module, function, ty));
    }
}

/// The linker gives a file's struct the name of any other with the same members, so a call and its
/// callee may disagree in name alone. This makes them agree, in a linked program that needs it.
pub(super) fn unify_shapes(module: &Module<'_>) {
    let may_disagree = |call: Value<'_>| {
        call.is(Opcode::LLVMCall)
            && call.ty().member_count().is_some()
            && !is_assembly(call)
            && call.callee().is_none_or(|callee| callee.value_type() != call.called_type())
    };
    if all_instructions(module).any(may_disagree) {
        let mut shapes = Shapes::default();
        // The unnamed results of intrinsics and assembly must stay as they are, so they come first.
        let declared = declarations(module).map(|it| it.value_type().return_type());
        let fixed =
            all_instructions(module).filter(|&it| is_assembly(it)).map(Value::ty).chain(declared);
        let fixed =
            Vec::from_iter(fixed.filter(|&it| is_struct(it) && it.struct_identifier().is_none()));
        for ty in fixed {
            shapes.first_of(ty);
        }
        retype(module, |ty| shapes.first_of(ty));
    }
}

fn is_assembly(it: Value<'_>) -> bool {
    it.is(Opcode::LLVMCall) && it.called_value().kind() == ValueKind::LLVMInlineAsmValueKind
}

fn members(ty: Type<'_>) -> impl Iterator<Item = Type<'_>> {
    (0..ty.member_count().unwrap_or(0)).map(move |index| ty.member(index))
}

#[derive(Default)]
struct Shapes<'c> {
    known: FxHashMap<Type<'c>, Type<'c>>,
    /// By whether it is packed, and its members.
    structs: FxHashMap<(bool, Vec<Type<'c>>), Type<'c>>,
}

impl<'c> Shapes<'c> {
    /// The first type met that differs from this one only in names.
    fn first_of(&mut self, ty: Type<'c>) -> Type<'c> {
        let first = match (self.known.get(&ty), ty.kind(), ty.member_count()) {
            (Some(&known), ..) => return known,
            (_, TypeKind::LLVMArrayTypeKind, Some(count)) => {
                self.first_of(ty.member(0)).array(count)
            }
            (_, TypeKind::LLVMStructTypeKind, _) => {
                let members = members(ty).map(|it| self.first_of(it)).collect();
                *self.structs.entry((ty.has_packed_fields(), members)).or_insert(ty)
            }
            _ => return ty,
        };
        self.known.insert(ty, first);
        first
    }
}

fn retype_call<'c>(module: &Module<'c>, old: Value<'c>, ty: Type<'c>) {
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

fn retype_function<'c>(module: &Module<'c>, old: Value<'c>, ty: Type<'c>) {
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
    let variable = variable_for(module, place, ty);
    let builder = Builder::before(module.context(), place);
    builder.store(value, variable);
    builder.load(ty, variable)
}
