//! Calls that hold on to what a checked kernel's first passes would lose: which variable an offset
//! into the state is, that a divisor was zero, which calls use the heap, and where the source returns.

use anywarp_core::portable::{CAST_ALIGNMENT, RETURN_STATEMENT};
use anywarp_core::{Global, Signature, Type};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};
use rustc_hash::FxHashMap;

use super::variables::Variables;
use crate::builtin::Builtin;
use crate::ir;

const PREFIX: &str = "anywarp.simt.mark.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// `ptr (ptr address, i32 index)`: gives the address, which is that of this variable.
    Variable,
    /// `void (i32 is_zero)`
    Divide,
    /// As `anywarp.heap.allocate`.
    Allocate,
    /// As `anywarp.heap.free`.
    Free,
    /// `void ()`
    Return,
}

impl Mark {
    const ALL: [Self; 5] = [Self::Variable, Self::Divide, Self::Allocate, Self::Free, Self::Return];

    fn name(self) -> String {
        format!("{PREFIX}{self:?}")
    }

    pub fn of_function(function: Value<'_>) -> Option<Self> {
        let name = Some(function.name()).filter(|name| name.starts_with(PREFIX))?;
        Self::ALL.into_iter().find(|mark| name.starts_with(&mark.name()))
    }

    pub fn called_by(instruction: Value<'_>) -> Option<Self> {
        Self::of_function(instruction.callee()?)
    }
}

/// Runs on a unit as it was cached, before its arithmetic is defined or its libraries are linked.
pub fn mark(module: &Module<'_>, kernel: &Signature, globals: &[Global]) {
    for (name, mark) in
        [("anywarp.heap.allocate", Mark::Allocate), ("anywarp.heap.free", Mark::Free)]
    {
        module.function(name).inspect(|function| function.set_name(&mark.name()));
    }
    let by_offset = FxHashMap::from_iter(globals.iter().map(|it| it.offset).zip(0..));
    let locals = local_parameters(module, kernel);
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        use Opcode::*;
        demand_alignment(module, instruction);
        match (instruction.opcode(), Builtin::called_by(instruction)) {
            (Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem), _) => {
                mark_divisor(module, instruction)
            }
            (Some(LLVMBr | LLVMRet), _) if instruction.has_metadata(RETURN_STATEMENT) => {
                let ty = module.context().void().function(&[]);
                let function = module.declare(&Mark::Return.name(), ty);
                Builder::before(module.context(), instruction).call(function, &[]);
            }
            (_, Some(Builtin::State)) => {
                let (address, offset) = with_offset(module, instruction);
                let index = by_offset.get(&offset).map(|&it| Variables::of_global(kernel, it));
                index.inspect(|&index| mark_variable(module, address, index));
            }
            (_, Some(Builtin::DynamicShared)) => {
                let sum = only_offset(instruction);
                match sum.and_then(|sum| Some((sum, *locals.get(&sum.operand(1))?))) {
                    Some((sum, parameter)) => mark_variable(module, sum, parameter),
                    None => {
                        mark_variable(module, instruction, Variables::of_dynamic_shared(kernel))
                    }
                }
            }
            _ => {}
        }
    }
}

fn demand_alignment<'c>(module: &Module<'c>, instruction: Value<'c>) {
    if let Some((_, ty)) =
        ir::accessed(instruction).filter(|_| instruction.has_metadata(CAST_ALIGNMENT))
    {
        instruction.set_alignment(module.layout().align_of(ty));
    } else if instruction.is(Opcode::LLVMAlloca)
        && instruction.allocated_type().member_count().is_some()
    {
        // Only the offset then decides whether an access to an array is aligned.
        instruction.set_alignment(instruction.alignment().max(16));
    } else if instruction.is(Opcode::LLVMCall) {
        for place in [0, 1].map(AttributePlace::Parameter) {
            let noted = instruction.attribute(place, CAST_ALIGNMENT).and_then(|it| it.as_string());
            if let Some(align) = noted.and_then(|(_, value)| value.parse().ok()) {
                instruction.add_attribute(place, module.context().attribute("align", align));
            }
        }
    }
}

/// The index of each `local` parameter, by the widened offset that the importer makes of it.
fn local_parameters<'c>(module: &Module<'c>, kernel: &Signature) -> FxHashMap<Value<'c>, u32> {
    let values = module.function(&kernel.symbol).map(Value::parameters).unwrap_or_default();
    let locals = (0..).zip(values).zip(&kernel.parameters);
    let locals = locals.filter(|(_, parameter)| matches!(parameter.ty, Type::Local { .. }));
    locals
        .flat_map(|((index, value), _)| value.users().into_iter().map(move |it| (it, index)))
        .collect()
}

/// The importer calls a built-in anew for each variable, and at once adds its offset in bytes.
fn only_offset(call: Value<'_>) -> Option<Value<'_>> {
    let adds = |next: &Value<'_>| next.is(Opcode::LLVMGetElementPtr) && next.operand_count() == 2;
    call.next_instruction().filter(|&next| call.users() == [next]).filter(adds)
}

fn with_offset<'c>(module: &Module<'c>, call: Value<'c>) -> (Value<'c>, u64) {
    let in_bytes = only_offset(call).filter(|sum| sum.indexed_type() == module.context().int(8));
    in_bytes.and_then(|sum| Some((sum, sum.operand(1).as_u64()?))).unwrap_or((call, 0))
}

fn mark_variable<'c>(module: &Module<'c>, address: Value<'c>, index: u32) {
    let (context, ty) = (module.context(), address.ty());
    let Some(next) = address.next_instruction() else { return };
    let name = format!("{}.{}", Mark::Variable.name(), ty.address_space().unwrap_or(0));
    let function = module.declare(&name, ty.function(&[ty, context.int(32)]));
    let call =
        Builder::before(context, next).call(function, &[ty.poison(), context.const_i32(index)]);
    address.replace_all_uses_with(call);
    call.set_operand(0, address);
}

fn mark_divisor<'c>(module: &Module<'c>, division: Value<'c>) {
    let (context, divisor) = (module.context(), division.operand(1));
    if divisor.as_u64().is_some_and(|it| it != 0) {
        return;
    }
    let builder = Builder::before(context, division);
    let zeros = builder.equal(divisor, divisor.ty().zero());
    let is_zero = builder.is_non_zero(builder.bitcast(zeros, context.int(ir::length(zeros))));
    let function =
        module.declare(&Mark::Divide.name(), context.void().function(&[context.int(32)]));
    builder.call(function, &[builder.resize(is_zero, context.int(32))]);
}

/// Erases the marks that stand for nothing in the running code.
pub fn erase(module: &Module<'_>) {
    for function in module.functions() {
        match Mark::of_function(function) {
            Some(Mark::Variable) => {
                ir::calls_of(function).into_iter().for_each(|it| it.replace_with(it.operand(0)));
            }
            Some(Mark::Divide | Mark::Return) => {
                ir::calls_of(function).into_iter().for_each(Value::erase)
            }
            _ => {}
        }
    }
}
