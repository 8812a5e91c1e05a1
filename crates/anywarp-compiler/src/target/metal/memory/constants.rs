//! Turns constant expressions into instructions, so that addresses are computed in one way.

use anywarp_llvm::{Module, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::target::metal::code::{Code, intrinsic_of, rewrite_each};

pub(in crate::target::metal) fn run<'c>(module: &Module<'c>, function: Value<'c>) {
    let Some(code) = Code::at_start(module, function) else { return };
    let mut done = FxHashMap::default();
    for instruction in function.instructions() {
        for (index, operand) in (0..).zip(instruction.operands()) {
            if operand.constant_opcode().is_some() {
                instruction.set_operand(index, unfold(&code, operand, &mut done));
            }
        }
    }
    rewrite_each(module, function, |code, call| {
        intrinsic_of(call).filter(|name| name == "ptrmask")?;
        let bits = code.bits(call.operand(0));
        let masked = code.and(bits, code.resize_signed(call.operand(1), bits.ty()));
        Some(code.add_bytes(call.operand(0), code.sub(masked, bits)))
    });
}

fn unfold<'c>(
    code: &Code<'_, 'c>,
    constant: Value<'c>,
    done: &mut FxHashMap<Value<'c>, Value<'c>>,
) -> Value<'c> {
    let Some(opcode) = constant.constant_opcode() else { return constant };
    if let Some(&value) = done.get(&constant) {
        return value;
    }
    let operands: Vec<_> =
        constant.operands().into_iter().map(|it| unfold(code, it, done)).collect();
    // The builder would fold constant operands again.
    let first = code.freeze(operands[0]);
    let value = match (opcode, &operands[1..]) {
        (Opcode::LLVMGetElementPtr, indices) => code.gep(constant.indexed_type(), first, indices),
        (Opcode::LLVMExtractElement, &[index]) => code.extract_element(first, index),
        (_, &[second]) => code.binary(opcode, first, second),
        _ => code.cast(opcode, first, constant.ty()),
    };
    done.insert(constant, value);
    value
}
