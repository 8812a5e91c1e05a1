//! Arithmetic that does the same to each field of a record, as that on `float4` does.
//!
//! Where such a result is stored as a record, it is computed on whole records, and nothing is shuffled.
//! Each field gets the same operations either way. The form by fields is then dead code.

use anywarp_llvm::{Opcode, Value};

use super::Widener;
use super::fields::join_fields;
use crate::{intrinsic, ir};

/// How many operations one result may take.
const MOST_OPERATIONS: u32 = 64;

/// A load that was one field of a whole record.
#[derive(Clone, Copy)]
pub struct LoadedField<'c> {
    /// Each lane's record, one after another.
    pub records: Value<'c>,
    pub field: usize,
    pub count: usize,
}

impl<'c> Widener<'_, 'c> {
    /// The records with these fields, if loaded ones give them with no transposition.
    pub fn as_records(&self, fields: &[Value<'c>]) -> Option<Value<'c>> {
        self.compute_records(fields, &mut { MOST_OPERATIONS })
    }

    fn compute_records(&self, fields: &[Value<'c>], spare: &mut u32) -> Option<Value<'c>> {
        let (first, ty) = (fields[0], fields[0].ty());
        if fields.iter().any(|field| field.ty() != ty) {
            return None;
        }
        let is_piecewise = |it| self.shape(it).certain_pattern().is_some_and(|it| it.stride == 0);
        if fields.iter().all(|&it| it == first) || fields.iter().all(|&it| is_piecewise(it)) {
            let vectors = Vec::from_iter(fields.iter().map(|&field| self.vector(field)));
            return Some(join_fields(self.code, &vectors));
        }
        if let Some(&LoadedField { records, count, .. }) = self.loaded_fields.get(&first) {
            let is_in_place = |(at, field)| {
                self.loaded_fields
                    .get(field)
                    .is_some_and(|it| it.records == records && it.field == at)
            };
            let fits = count == fields.len() && records.ty().scalar() == ty;
            return (fits && fields.iter().enumerate().all(is_in_place)).then_some(records);
        }
        let is_alike =
            |it: &Value<'c>| it.opcode() == first.opcode() && it.callee() == first.callee();
        *spare =
            spare.checked_sub(1).filter(|_| keeps_type(first) && fields.iter().all(is_alike))?;
        let operand = |at: u32| {
            self.compute_records(&Vec::from_iter(fields.iter().map(|it| it.operand(at))), spare)
        };
        let operands = (0..ir::data_operands(first).len() as u32).map(operand);
        Some(self.apply(first, &operands.collect::<Option<Vec<_>>>()?))
    }
}

/// Whether it cannot trap, and its operands all have its own type.
fn keeps_type(value: Value<'_>) -> bool {
    use Opcode::*;
    match value.opcode() {
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFNeg) => true,
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMAnd | LLVMOr | LLVMXor) => true,
        Some(LLVMCall) => {
            let overloads =
                intrinsic::name_of(value).and_then(|it| intrinsic::lanewise_overloads(&it));
            overloads == Some(intrinsic::Overloads::Argument)
                && value.arguments().iter().all(|it| it.ty() == value.ty())
        }
        _ => false,
    }
}
