//! Gives each shared variable a place in the block's arena.

use anywarp_core::limits::SHARED_BYTES;
use anywarp_core::{AddressSpace, CompileError, Location, cpu_abi};
use anywarp_llvm::{Builder, Module, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::builtin::Builtin;

/// Arrays start on a cache line, so that a warp's accesses do not straddle more than they must.
const CACHE_LINE: u64 = 64;

pub struct SharedBytes {
    /// The variables' own sizes, which count towards the limit.
    pub declared: u64,
    pub padded: u64,
}

pub fn is_shared_variable(value: Value<'_>) -> bool {
    value.is_global_variable() && value.ty().address_space() == Some(AddressSpace::Shared as u32)
}

pub fn too_much_shared(kernel: Option<Location>) -> CompileError {
    let message = format!(
        "shared memory is limited to {SHARED_BYTES} bytes per block, aligned to at most {}",
        cpu_abi::ALIGN
    );
    CompileError::limit(kernel, message)
}

pub fn run(module: &Module<'_>, kernel: Option<Location>) -> Result<SharedBytes, CompileError> {
    let layout = module.layout();
    let mut offsets = FxHashMap::default();
    let mut bytes = SharedBytes { declared: 0, padded: 0 };
    for variable in module.globals().into_iter().filter(|&v| is_shared_variable(v) && v.is_used()) {
        let size = layout.size_of(variable.value_type());
        let asked = u64::from(variable.alignment().max(layout.align_of(variable.value_type())));
        bytes.declared = bytes.declared.saturating_add(size);
        if bytes.declared > SHARED_BYTES || asked > cpu_abi::ALIGN {
            return Err(too_much_shared(kernel));
        }
        let offset =
            bytes.padded.next_multiple_of(asked.max(size.next_power_of_two().min(CACHE_LINE)));
        offsets.insert(variable, offset);
        bytes.padded = offset + size;
    }
    if offsets.is_empty() {
        return Ok(bytes);
    }
    for function in module.functions() {
        let Some(start) = function.entry_block().and_then(|entry| entry.first_ordinary()) else {
            continue;
        };
        let instructions = function.instructions();
        let builder = Builder::before(module.context(), start);
        let mut rewriter =
            Rewriter { module, builder, offsets: &offsets, done: FxHashMap::default() };
        for instruction in instructions {
            for (index, operand) in (0..).zip(instruction.operands()) {
                instruction.set_operand(index, rewriter.rewrite(operand));
            }
        }
    }
    Ok(bytes)
}

/// Computes, at the start of a function, the constants that depend on a shared variable's address.
struct Rewriter<'a, 'c> {
    module: &'a Module<'c>,
    builder: Builder<'c>,
    offsets: &'a FxHashMap<Value<'c>, u64>,
    done: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Rewriter<'_, 'c> {
    fn rewrite(&mut self, value: Value<'c>) -> Value<'c> {
        if !value.is_constant() || value.is_function() {
            return value;
        }
        if let Some(&done) = self.done.get(&value) {
            return done;
        }
        let new = match self.offsets.get(&value) {
            Some(&offset) => {
                let start = Builtin::StaticShared.call(self.module, &self.builder, value.ty(), &[]);
                self.builder.add_constant_bytes(start, offset as i64)
            }
            None if value.is_global_variable() => value,
            None => self.rebuild(value),
        };
        self.done.insert(value, new);
        new
    }

    fn rebuild(&mut self, constant: Value<'c>) -> Value<'c> {
        let old = constant.operands();
        let new: Vec<_> = old.iter().map(|&operand| self.rewrite(operand)).collect();
        let (builder, ty) = (&self.builder, constant.ty());
        match (constant.constant_opcode(), new.as_slice()) {
            _ if new == old => constant,
            (Some(Opcode::LLVMGetElementPtr), [base, indices @ ..]) => {
                builder.gep(constant.indexed_type(), *base, indices)
            }
            (Some(opcode), &[operand]) => builder.cast(opcode, operand, ty),
            (Some(opcode), &[left, right]) => builder.binary(opcode, left, right),
            _ => (0..).zip(new).fold(ty.poison(), |whole, (index, member)| match ty.is_vector() {
                true => builder.insert_element(whole, member, builder.context().const_i32(index)),
                false => builder.insert_value(whole, member, index),
            }),
        }
    }
}
