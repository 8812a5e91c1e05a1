//! Spells out the "defined arithmetic" of docs/portable-ir.md, before LLVM can treat those cases as
//! impossible. Each guard folds away where LLVM can see that it is not needed.

use anywarp_llvm::{Builder, FloatTest, IntTest, Module, Opcode, Value};

pub(crate) fn run(module: &Module<'_>) {
    use Opcode::*;
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        let builder = || Builder::before(module.context(), instruction);
        let defined = match instruction.opcode() {
            Some(opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)) => {
                divide(&builder(), opcode, instruction)
            }
            Some(opcode @ (LLVMShl | LLVMLShr | LLVMAShr)) => {
                shift(&builder(), opcode, instruction)
            }
            Some(LLVMFPToSI) => Some(saturate(module, &builder(), "llvm.fptosi.sat", instruction)),
            Some(LLVMFPToUI) => Some(saturate(module, &builder(), "llvm.fptoui.sat", instruction)),
            Some(LLVMCall) => order_zeros(&builder(), instruction),
            _ => None,
        };
        defined.inspect(|&defined| instruction.replace_with(defined));
    }
}

fn divide<'c>(builder: &Builder<'c>, opcode: Opcode, instruction: Value<'c>) -> Option<Value<'c>> {
    let (ty, dividend, divisor) =
        (instruction.ty(), instruction.operand(0), instruction.operand(1));
    if divisor.as_i64() > Some(0) {
        return None;
    }
    // The guards look at the divisor alone, so one that all threads share stays that way.
    let is_signed = matches!(opcode, Opcode::LLVMSDiv | Opcode::LLVMSRem);
    let is_zero = builder.equal(divisor, ty.zero());
    let negates =
        if is_signed { builder.equal(divisor, ty.all_ones()) } else { is_zero.ty().zero() };
    let safe_divisor = builder.select(builder.or(is_zero, negates), ty.constant(1), divisor);
    let result = builder.binary(opcode, dividend, safe_divisor);
    Some(match opcode {
        Opcode::LLVMSRem | Opcode::LLVMURem => builder.select(is_zero, dividend, result),
        _ => {
            let quotient = builder.select(negates, builder.sub(ty.zero(), result), result);
            builder.select(is_zero, ty.all_ones(), quotient)
        }
    })
}

fn shift<'c>(builder: &Builder<'c>, opcode: Opcode, instruction: Value<'c>) -> Option<Value<'c>> {
    let (ty, value, count) = (instruction.ty(), instruction.operand(0), instruction.operand(1));
    let highest = ty.scalar().int_bits()? - 1;
    if count.as_u64().is_some_and(|count| count <= highest.into()) {
        return None;
    }
    let highest = ty.constant(highest.into());
    let fits = builder.icmp(IntTest::LLVMIntULE, count, highest);
    Some(match opcode {
        Opcode::LLVMAShr => builder.ashr(value, builder.select(fits, count, highest)),
        _ => builder.select(fits, builder.binary(opcode, value, count), ty.zero()),
    })
}

fn saturate<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    name: &str,
    cast: Value<'c>,
) -> Value<'c> {
    let value = cast.operand(0);
    builder.call(module.intrinsic(name, &[cast.ty(), value.ty()]), &[value])
}

/// `llvm.minnum` and `llvm.maxnum` may give either of two zeros, and so could differ between images.
fn order_zeros<'c>(builder: &Builder<'c>, call: Value<'c>) -> Option<Value<'c>> {
    let test = match call.callee()?.intrinsic_name()?.as_str() {
        "llvm.minnum" => FloatTest::LLVMRealOLT,
        "llvm.maxnum" => FloatTest::LLVMRealOGT,
        _ => return None,
    };
    // With a constant second, the test for NaN folds away.
    let swap = u32::from(call.operand(0).is_constant());
    let (first, second) = (call.operand(swap), call.operand(1 - swap));
    let better = builder.select(builder.fcmp(test, first, second), first, second);
    Some(builder.select(builder.fcmp(FloatTest::LLVMRealUNO, second, second), first, better))
}
