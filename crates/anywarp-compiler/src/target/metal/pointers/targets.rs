//! Which objects each pointer may reach, wherever in the function and at whatever offset.
//!
//! Pointers are followed through memory. An object whose address has been read as a number is
//! *exposed*, and any number may be the address of an exposed object or of device memory. Memory
//! that the host or another launch wrote can hold only the latter.

use std::collections::BTreeSet;

use anywarp_llvm::{Module, Opcode, Value};
use anywarp_simt::portable::accessed;
use rustc_hash::FxHashMap;

use super::objects::{DEVICE, Id, Objects};
use crate::target::metal::air::Space;
use crate::target::metal::code::in_order;

/// Never empty: a pointer to nothing, such as null, counts as a device pointer.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::target::metal) struct Places(pub(super) Vec<Id>);

impl Places {
    pub fn is_only_device(&self) -> bool {
        self.0 == [DEVICE]
    }

    pub fn has_device(&self) -> bool {
        self.0.contains(&DEVICE)
    }
}

type Set = BTreeSet<Id>;

pub(in crate::target::metal) struct Targets<'c> {
    pub(super) objects: Objects<'c>,
    pointers: FxHashMap<Value<'c>, Set>,
    /// By object, what the pointers in it may reach.
    contents: Vec<Set>,
    /// With device memory.
    exposed: Set,
    has_grown: bool,
}

impl<'c> Targets<'c> {
    /// No pointer may be in a vector, an aggregate, a call or a constant expression.
    pub fn of(module: &Module<'c>, function: Value<'c>) -> Self {
        let objects = Objects::of(module, function);
        let is_filled = |id| matches!(objects.space(id), Space::Device | Space::Constant);
        let contents =
            (0..objects.count()).map(|id| Set::from_iter(is_filled(id).then_some(DEVICE)));
        let (contents, exposed) = (contents.collect(), Set::from([DEVICE]));
        let mut targets =
            Self { objects, pointers: FxHashMap::default(), contents, exposed, has_grown: true };
        let mut instructions = in_order(function);
        instructions.retain(|&it| {
            it.ty().is_pointer() || it.is(Opcode::LLVMPtrToInt) || accessed(it).is_some()
        });
        while std::mem::take(&mut targets.has_grown) {
            instructions.iter().for_each(|&instruction| targets.visit(instruction));
        }
        targets
    }

    pub fn of_pointer(&self, pointer: Value<'c>) -> Places {
        let set = self.set(pointer);
        Places(if set.is_empty() { vec![DEVICE] } else { set.into_iter().collect() })
    }

    fn set(&self, pointer: Value<'c>) -> Set {
        match self.objects.root(pointer) {
            Some((id, _)) => Set::from([id]),
            None => self.pointers.get(&pointer).cloned().unwrap_or_default(),
        }
    }

    fn visit(&mut self, instruction: Value<'c>) {
        if let Some((address, ty)) = accessed(instruction) {
            let places = self.set(address);
            if !instruction.is(Opcode::LLVMLoad) {
                let value = instruction.operand(0);
                let is_pointer = instruction.is(Opcode::LLVMStore) && ty.is_pointer();
                let stored = if is_pointer { self.set(value) } else { self.exposed.clone() };
                for &id in places.iter().filter(|&&id| self.objects.space(id) != Space::Constant) {
                    self.has_grown |= grow(&mut self.contents[id], &stored);
                }
            }
            if !instruction.is(Opcode::LLVMStore) {
                let found = places.iter().flat_map(|&id| &self.contents[id]).copied().collect();
                self.reaches(instruction, &found);
            }
            return;
        }
        let reached = match instruction.opcode() {
            Some(Opcode::LLVMIntToPtr) => self.exposed.clone(),
            // C's `(char *)0 + n` makes a pointer from a number.
            Some(Opcode::LLVMGetElementPtr) if is_null(instruction.operand(0)) => {
                self.exposed.clone()
            }
            _ => instruction.operands().into_iter().flat_map(|it| self.set(it)).collect(),
        };
        self.reaches(instruction, &reached);
    }

    /// Notes that `value` may hold the addresses of these objects.
    fn reaches(&mut self, value: Value<'c>, objects: &Set) {
        let set = match value.ty().is_pointer() {
            true => self.pointers.entry(value).or_default(),
            false => &mut self.exposed,
        };
        self.has_grown |= grow(set, objects);
    }
}

fn is_null(pointer: Value<'_>) -> bool {
    match pointer.opcode() {
        Some(Opcode::LLVMFreeze | Opcode::LLVMAddrSpaceCast) => is_null(pointer.operand(0)),
        _ => pointer.is_zero(),
    }
}

fn grow(set: &mut Set, more: &Set) -> bool {
    let before = set.len();
    set.extend(more);
    set.len() > before
}
