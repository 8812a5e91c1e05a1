//! Rebuilds each pointer in the form that its targets call for, and each access in its space.

use std::collections::BTreeSet;

use anywarp_core::CompileError;
use anywarp_llvm::{Module, Opcode, Type, Value};
use anywarp_simt::portable::{Builtin, accessed, space_number};
use rustc_hash::FxHashMap;

use super::objects::{DEVICE, Id, TAG_SHIFT};
use super::targets::{Places, Targets};
use crate::target::metal::air::{MOST_ALIGN, Space};
use crate::target::metal::code::{Code, erase_all, in_order};

/// Gives the size of static shared memory.
pub(in crate::target::metal) fn run<'c>(
    module: &Module<'c>,
    function: Value<'c>,
) -> Result<u64, CompileError> {
    let (targets, instructions) = (Targets::of(module, function), in_order(function));
    let Some(code) = Code::at_start(module, function) else { return Ok(0) };
    let static_shared_bytes = targets.objects.static_shared_bytes(module);
    let bases = targets.objects.allocate(&code)?;
    let mut rewrite = Rewrite { targets, bases, forms: FxHashMap::default() };

    let (mut old, mut phis) = (Vec::new(), Vec::new());
    for instruction in instructions {
        code.move_before(instruction);
        let new = match instruction.opcode() {
            _ if accessed(instruction).is_some() => rewrite.access(&code, instruction),
            _ if Builtin::called_by(instruction) == Some(Builtin::SpaceOf) => {
                Some(rewrite.space_of(&code, instruction.operand(0)))
            }
            Some(Opcode::LLVMPtrToInt) => {
                Some(code.resize(rewrite.address(&code, instruction.operand(0)), instruction.ty()))
            }
            Some(Opcode::LLVMICmp) if instruction.operand(0).ty().is_pointer() => {
                let [left, right] =
                    [0, 1].map(|it| rewrite.address(&code, instruction.operand(it)));
                Some(code.icmp(instruction.int_test(), left, right))
            }
            _ if instruction.ty().is_pointer() => {
                let form = rewrite.derive(&code, instruction);
                phis.extend(
                    instruction.is(Opcode::LLVMPHI).then_some((instruction, form.whole(&code))),
                );
                rewrite.forms.insert(instruction, form);
                None
            }
            _ => continue,
        };
        match new {
            Some(address) if instruction.ty().is_pointer() => {
                let places = rewrite.targets.of_pointer(instruction);
                rewrite.forms.insert(instruction, rewrite.form_at(&code, address, &places));
            }
            Some(new) => instruction.replace_all_uses_with(new),
            None => {}
        }
        old.push(instruction);
    }
    for (phi, new) in phis {
        let places = rewrite.targets.of_pointer(phi);
        Code::fill_phi(module, new, phi, |code, value| rewrite.convert(code, value, &places));
    }
    erase_all(old);
    Ok(static_shared_bytes)
}

#[derive(Clone, Copy)]
enum Form<'c> {
    /// The offset is kept apart because Apple's compiler has miscompiled chains of byte offsets.
    Device { base: Value<'c>, offset: Value<'c> },
    /// The address, less the [origin](Rewrite::origin) of the pointer's targets.
    Number(Value<'c>),
}

fn add<'c>(code: &Code<'_, 'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
    match (left.is_zero(), right.is_zero()) {
        (true, _) => right,
        (_, true) => left,
        _ => code.add(left, right),
    }
}

/// `base` plus `offset` bytes, as an index into an array where the offset is one.
fn advance<'c>(code: &Code<'_, 'c>, base: Value<'c>, offset: Value<'c>) -> Value<'c> {
    let scale = offset.is(Opcode::LLVMMul).then(|| offset.operand(1).as_u64()).flatten();
    match scale {
        _ if offset.is_zero() => base,
        Some(bytes @ (2 | 4 | 8)) => {
            code.gep(code.int(8 * bytes as u32), base, &[offset.operand(0)])
        }
        Some(16) => code.gep(code.int(32).vector(4), base, &[offset.operand(0)]),
        _ => code.add_bytes(base, offset),
    }
}

impl<'c> Form<'c> {
    /// The inverse of [`Self::whole`].
    fn of(code: &Code<'_, 'c>, whole: Value<'c>) -> Self {
        match whole.ty().is_pointer() {
            true => Self::Device { base: whole, offset: code.int(64).zero() },
            false => Self::Number(whole),
        }
    }

    fn ty(code: &Code<'_, 'c>, places: &Places) -> Type<'c> {
        if places.is_only_device() {
            code.context().pointer(Space::Device as u32)
        } else {
            code.int(64)
        }
    }

    fn whole(self, code: &Code<'_, 'c>) -> Value<'c> {
        match self {
            Self::Device { base, offset } => advance(code, base, offset),
            Self::Number(number) => number,
        }
    }
}

struct Rewrite<'c> {
    targets: Targets<'c>,
    /// By object.
    bases: Vec<Value<'c>>,
    forms: FxHashMap<Value<'c>, Form<'c>>,
}

impl<'c> Rewrite<'c> {
    fn form(&self, code: &Code<'_, 'c>, pointer: Value<'c>) -> Form<'c> {
        match (self.targets.objects.root(pointer), self.forms.get(&pointer)) {
            (Some((DEVICE, _)), _) => Form::of(code, pointer),
            (Some((_, offset)), _) => Form::Number(code.context().const_i64(offset)),
            (None, Some(&form)) => form,
            // Null, or undefined.
            (None, None) => Form::of(code, self.bases[DEVICE]),
        }
    }

    /// What makes the number of a pointer that has one object its offset.
    fn origin(&self, places: &Places) -> i64 {
        if let [id] = places.0[..] { self.targets.objects.origin(id) as i64 } else { 0 }
    }

    fn form_at(&self, code: &Code<'_, 'c>, address: Value<'c>, places: &Places) -> Form<'c> {
        let number = add(code, address, code.int(64).constant(-self.origin(places)));
        Form::of(code, code.with_bits(Form::ty(code, places), number))
    }

    fn is_in(&self, code: &Code<'_, 'c>, address: Value<'c>, id: Id) -> Value<'c> {
        let (origin, bits) =
            (self.targets.objects.origin(id), self.targets.objects.offset_bits(id));
        code.equal(code.shift_right(address, bits), code.context().const_i64(origin >> bits))
    }

    fn address(&self, code: &Code<'_, 'c>, pointer: Value<'c>) -> Value<'c> {
        match self.form(code, pointer) {
            Form::Device { base, offset } => add(code, code.bits(base), offset),
            Form::Number(number) => add(
                code,
                number,
                code.int(64).constant(self.origin(&self.targets.of_pointer(pointer))),
            ),
        }
    }

    fn space_of(&self, code: &Code<'_, 'c>, pointer: Value<'c>) -> Value<'c> {
        let (address, places) = (self.address(code, pointer), self.targets.of_pointer(pointer));
        let [shared, private] = [Space::Threadgroup, Space::Thread].map(|space| {
            let ids = places.0.iter().filter(|&&id| self.targets.objects.space(id) == space);
            ids.fold(code.int(1).zero(), |any, &id| code.or(any, self.is_in(code, address, id)))
        });
        space_number(code, shared, private)
    }

    /// `pointer` in the form of one that may reach `places`.
    fn form_for(&self, code: &Code<'_, 'c>, pointer: Value<'c>, places: &Places) -> Form<'c> {
        match self.targets.of_pointer(pointer) == *places {
            true => self.form(code, pointer),
            false => self.form_at(code, self.address(code, pointer), places),
        }
    }

    fn convert(&self, code: &Code<'_, 'c>, pointer: Value<'c>, places: &Places) -> Value<'c> {
        self.form_for(code, pointer, places).whole(code)
    }

    /// The form of a pointer that is computed without memory. A phi is left empty.
    fn derive(&self, code: &Code<'_, 'c>, old: Value<'c>) -> Form<'c> {
        let (places, long) = (self.targets.of_pointer(old), code.int(64));
        match old.opcode() {
            Some(Opcode::LLVMAlloca) => self.form(code, old),
            Some(Opcode::LLVMPHI) => Form::of(code, code.phi(Form::ty(code, &places), &[])),
            Some(Opcode::LLVMIntToPtr) => {
                self.form_at(code, code.resize(old.operand(0), long), &places)
            }
            Some(Opcode::LLVMSelect) => {
                let [yes, no] = [1, 2].map(|index| self.convert(code, old.operand(index), &places));
                Form::of(code, code.select(old.operand(0), yes, no))
            }
            Some(Opcode::LLVMFreeze) if !old.operand(0).is_constant() => {
                Form::of(code, code.freeze(self.convert(code, old.operand(0), &places)))
            }
            Some(Opcode::LLVMGetElementPtr) => {
                let (constant, terms) = code.module.layout().address_terms(old);
                let terms =
                    terms.into_iter().map(|(index, scale)| match code.resize_signed(index, long) {
                        index if scale == 1 => index,
                        index => code.mul(index, long.constant(scale)),
                    });
                let plus = |start| {
                    terms
                        .chain([long.constant(constant)])
                        .fold(start, |sum, term| add(code, sum, term))
                };
                match self.form_for(code, old.operand(0), &places) {
                    Form::Device { base, offset } => Form::Device { base, offset: plus(offset) },
                    Form::Number(number) => Form::Number(plus(number)),
                }
            }
            _ => self.form_for(code, old.operand(0), &places),
        }
    }

    /// Gives the result, if there is one, with an address for a pointer.
    fn access(&self, code: &Code<'_, 'c>, old: Value<'c>) -> Option<Value<'c>> {
        let (pointer, ty) = accessed(old)?;
        let is_store = old.is(Opcode::LLVMStore);
        let stored = (is_store && ty.is_pointer()).then(|| self.address(code, old.operand(0)));
        let access = |pointer| {
            let new = match stored {
                Some(address) => code.store(address, pointer),
                None if ty.is_pointer() => code.load(code.int(64), pointer),
                None => code.insert(old.clone_instruction()),
            };
            new.set_operand(is_store.into(), pointer);
            new.set_alignment(old.alignment().min(MOST_ALIGN));
            new.set_volatile(old.is_volatile());
            new
        };

        let (places, whole) =
            (self.targets.of_pointer(pointer), self.form(code, pointer).whole(code));
        let is_allowed = |space| space != Space::Constant || old.is(Opcode::LLVMLoad);
        let in_space = |space| -> Vec<Id> {
            places.0.iter().copied().filter(|&id| self.targets.objects.space(id) == space).collect()
        };
        let spaces = [Space::Threadgroup, Space::Thread, Space::Constant, Space::Device];
        let mut groups: Vec<_> =
            spaces.into_iter().filter(|&it| is_allowed(it)).map(in_space).collect();
        groups.retain(|ids| !ids.is_empty());
        let result = match (&places.0[..], &groups[..]) {
            // Writing to a constant is undefined.
            (_, []) => return (!is_store).then(|| old.ty().zero()),
            ([DEVICE], _) => access(whole),
            (&[id], _) => {
                let pointer = advance(code, self.bases[id], whole);
                pointer.is(Opcode::LLVMGetElementPtr).then(|| pointer.promise_in_bounds());
                access(pointer)
            }
            (_, [ids]) => access(self.locate(code, whole, ids)),
            _ => return self.dispatch(code, old, whole, &groups, access),
        };
        (!is_store).then_some(result)
    }

    /// The pointer for an address that is known to be in one of `ids`, which share a space.
    fn locate(&self, code: &Code<'_, 'c>, address: Value<'c>, ids: &[Id]) -> Value<'c> {
        if ids == [DEVICE] {
            return code.with_bits(self.bases[DEVICE].ty(), address);
        }
        let base = ids[1..].iter().fold(self.bases[ids[0]], |others, &id| {
            code.select(self.is_in(code, address, id), self.bases[id], others)
        });
        code.add_bytes(
            base,
            code.mask(address, (1 << self.targets.objects.offset_bits(ids[0])) - 1),
        )
    }

    /// One copy of an access for each space, of which the address picks one.
    fn dispatch(
        &self,
        code: &Code<'_, 'c>,
        old: Value<'c>,
        address: Value<'c>,
        groups: &[Vec<Id>],
        access: impl Fn(Value<'c>) -> Value<'c>,
    ) -> Option<Value<'c>> {
        let head = code.split_before(old);
        let blocks: Vec<_> = groups.iter().map(|_| head.function().append_block()).collect();
        let tag = code.resize(code.shift_right(address, TAG_SHIFT), code.int(32));
        let choice = code.switch(tag, *blocks.last()?);
        let mut results = Vec::new();
        for (ids, &block) in groups.iter().zip(&blocks) {
            let tags = ids.iter().map(|&id| self.targets.objects.origin(id) >> TAG_SHIFT);
            for tag in BTreeSet::from_iter(tags.filter(|_| Some(&block) != blocks.last())) {
                choice.add_case(code.context().const_i32(tag as u32), block);
            }
            block.move_before(old.block());
            code.move_to_end(block);
            let result = access(self.locate(code, address, ids));
            // A phi of pairs is not AIR, and the flag follows from the value.
            let is_pair = old.is(Opcode::LLVMAtomicCmpXchg);
            results.push((if is_pair { code.extract_value(result, 0) } else { result }, block));
            code.jump(old.block());
        }
        code.move_before(old);
        let ty = Some(results[0].0.ty()).filter(|ty| !ty.is_void())?;
        let result = code.phi(ty, &results);
        Some(match old.is(Opcode::LLVMAtomicCmpXchg) {
            true => code.pair(result, code.equal(result, old.operand(1))),
            false => result,
        })
    }
}
