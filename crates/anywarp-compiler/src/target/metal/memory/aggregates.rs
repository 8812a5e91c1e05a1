//! Replaces each struct or array value with its scalars and vectors. Apple's compiler crashes on wide
//! loads of them, and a pointer in one could not be followed.

use anywarp_llvm::{Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use crate::target::metal::code::{Code, align_at, erase_all, in_order, is_aggregate};

pub(in crate::target::metal) fn run<'c>(module: &Module<'c>, function: Value<'c>) {
    let mut split = Split { module, leaves: FxHashMap::default() };
    let (mut old, mut phis) = (Vec::new(), Vec::new());
    for instruction in in_order(function) {
        let takes_one =
            matches!(instruction.opcode(), Some(Opcode::LLVMStore | Opcode::LLVMExtractValue))
                && is_aggregate(instruction.operand(0).ty());
        if !takes_one && !is_aggregate(instruction.ty()) {
            continue;
        }
        let Some(leaves) = split.instruction(instruction) else { continue };
        if is_aggregate(instruction.ty()) {
            split.leaves.insert(instruction, leaves);
        } else if let [value] = leaves[..] {
            instruction.replace_all_uses_with(value);
        }
        phis.extend(instruction.is(Opcode::LLVMPHI).then_some(instruction));
        old.push(instruction);
    }
    for phi in phis {
        for (index, &new) in split.leaves[&phi].iter().enumerate() {
            Code::fill_phi(module, new, phi, |code, value| split.leaves_of(code, value)[index]);
        }
    }
    erase_all(old);
}

struct Split<'m, 'c> {
    module: &'m Module<'c>,
    leaves: FxHashMap<Value<'c>, Vec<Value<'c>>>,
}

impl<'c> Split<'_, 'c> {
    /// The leaves of the result. `None` for an instruction that stays: it makes a pair that the
    /// pass which lowers it will build from parts, or takes such a pair apart.
    fn instruction(&self, old: Value<'c>) -> Option<Vec<Value<'c>>> {
        let code = Code::before(self.module, old);
        let operand = |index| self.leaves_of(&code, old.operand(index));
        let address = |pointer, offset| code.add_constant_bytes(pointer, offset as i64);
        let like_old = |access: Value<'c>, offset| {
            access.set_alignment(align_at(old.alignment(), offset));
            access.set_volatile(old.is_volatile());
            access
        };
        Some(match old.opcode()? {
            Opcode::LLVMLoad => (self.layout(old.ty()).into_iter())
                .map(|(ty, at)| like_old(code.load(ty, address(old.operand(0), at)), at))
                .collect(),
            Opcode::LLVMStore => {
                for (value, (_, at)) in operand(0).into_iter().zip(self.layout(old.operand(0).ty()))
                {
                    like_old(code.store(value, address(old.operand(1), at)), at);
                }
                Vec::new()
            }
            Opcode::LLVMPHI => self.layout(old.ty()).iter().map(|it| code.phi(it.0, &[])).collect(),
            Opcode::LLVMFreeze => operand(0).into_iter().map(|it| code.freeze(it)).collect(),
            Opcode::LLVMSelect => (operand(1).into_iter().zip(operand(2)))
                .map(|(yes, no)| code.select(old.operand(0), yes, no))
                .collect(),
            Opcode::LLVMInsertValue => {
                let (mut leaves, member) = (operand(0), operand(1));
                leaves[self.first_leaf(old)..][..member.len()].copy_from_slice(&member);
                leaves
            }
            Opcode::LLVMExtractValue => {
                let source = old.operand(0);
                if source.is_instruction() && !self.leaves.contains_key(&source) {
                    return None;
                }
                operand(0)[self.first_leaf(old)..][..self.layout(old.ty()).len()].to_vec()
            }
            _ => return None,
        })
    }

    fn leaves_of(&self, code: &Code<'_, 'c>, value: Value<'c>) -> Vec<Value<'c>> {
        match (self.leaves.get(&value), value.ty().member_count()) {
            (Some(leaves), _) => leaves.clone(),
            (None, Some(count)) if is_aggregate(value.ty()) => (0..count as u32)
                .flat_map(|index| self.leaves_of(code, code.extract_value(value, index)))
                .collect(),
            _ => vec![value],
        }
    }

    /// The type and offset of each leaf.
    fn layout(&self, ty: Type<'c>) -> Vec<(Type<'c>, u64)> {
        let Some(count) = ty.member_count().filter(|_| is_aggregate(ty)) else {
            return vec![(ty, 0)];
        };
        let member = |index| {
            let start = self.module.layout().offset_of(ty, index);
            self.layout(ty.member(index)).into_iter().map(move |(ty, at)| (ty, start + at))
        };
        (0..count).flat_map(member).collect()
    }

    /// How many leaves precede the member that an `insertvalue` or `extractvalue` names.
    fn first_leaf(&self, access: Value<'c>) -> usize {
        let (mut ty, mut first) = (access.operand(0).ty(), 0);
        for index in access.member_indices().into_iter().map(u64::from) {
            first += (0..index).map(|before| self.layout(ty.member(before)).len()).sum::<usize>();
            ty = ty.member(index);
        }
        first
    }
}
