//! Instructions as records, with the casts that typed pointers need.

use anywarp_llvm::{Block, Opcode, Ordering, Type, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::body::Field::{Absolute, Number, Relative, Signed, Typed};
use super::body::{Body, Field, Operand};
use super::codes::{self, instruction as code};
use super::stream::alignment;
use super::types::TypeId;
use super::{Writer, symbols};
use crate::{Error, refuse};

type Encoded<'c> = Result<(u32, Vec<Field<'c>>), Error>;

struct Encoder<'w, 'c> {
    writer: &'w mut Writer<'c>,
    body: Body<'c>,
    /// The casts that the current block has so far.
    casts: FxHashMap<(Value<'c>, TypeId), Operand<'c>>,
}

pub(super) fn encode<'c>(function: Value<'c>, writer: &mut Writer<'c>) -> Result<Body<'c>, Error> {
    let mut encoder = Encoder { writer, body: Body::new(function), casts: FxHashMap::default() };
    for block in function.blocks() {
        encoder.casts.clear();
        let terminator = block.terminator();
        for instruction in block.instructions() {
            if instruction.callee().is_some_and(symbols::is_hint) {
                continue;
            }
            if Some(instruction) == terminator {
                encoder.prepare_phis_after(block)?;
            }
            let (code, fields) = encoder.instruction(instruction)?;
            encoder.body.push(code, fields);
            if !instruction.ty().is_void() {
                // The reader works out most results' types, but one that AIR lacks is refused.
                encoder.writer.types.of(instruction)?;
                encoder.body.define(instruction);
            }
        }
    }
    Ok(encoder.body)
}

impl<'c> Encoder<'_, 'c> {
    /// `value` with the type `ty`, which differs from its own in pointees at most.
    fn operand(&mut self, value: Value<'c>, ty: TypeId) -> Result<Operand<'c>, Error> {
        if value.is_constant() {
            return self.writer.constant(value, ty).map(Operand::Constant);
        }
        if !value.is_instruction() && value.kind() != ValueKind::LLVMArgumentValueKind {
            return refuse(format!("the operand `{value}`"));
        }
        let own = self.writer.types.of(value)?;
        if own == ty {
            return Ok(Operand::Local(value));
        }
        Ok(*self.casts.entry((value, ty)).or_insert_with(|| {
            let fields =
                vec![Typed(Operand::Local(value), own), Number(ty), Number(codes::BITCAST)];
            self.body.push(code::CAST, fields);
            self.body.define_cast()
        }))
    }

    fn plain(&mut self, value: Value<'c>) -> Result<Operand<'c>, Error> {
        let ty = self.writer.types.plain(value.ty())?;
        self.operand(value, ty)
    }

    fn typed(&mut self, value: Value<'c>) -> Result<Field<'c>, Error> {
        let ty = self.writer.types.plain(value.ty())?;
        Ok(Typed(self.operand(value, ty)?, ty))
    }

    fn relative(&mut self, value: Value<'c>) -> Result<Field<'c>, Error> {
        self.plain(value).map(Relative)
    }

    fn pointer_to(&mut self, pointee: TypeId, pointer: Value<'c>) -> Result<Field<'c>, Error> {
        let ty = self.writer.types.pointer_to(pointee, pointer.ty());
        Ok(Typed(self.operand(pointer, ty)?, ty))
    }

    fn ty(&mut self, ty: Type<'c>) -> Result<Field<'c>, Error> {
        self.writer.types.plain(ty).map(Number)
    }

    fn label(&self, block: Block<'c>) -> Field<'c> {
        Number(self.body.blocks[&block])
    }

    /// A cast for a phi must be in the block that the value comes from.
    fn prepare_phis_after(&mut self, block: Block<'c>) -> Result<(), Error> {
        let phis = block.successors().into_iter().flat_map(Block::phis);
        for phi in phis.filter(|phi| phi.ty().scalar().is_pointer()) {
            for (value, _) in phi.incoming().into_iter().filter(|&(_, from)| from == block) {
                let operand = self.plain(value)?;
                self.body.leaving.insert((value, block), operand);
            }
        }
        Ok(())
    }

    fn instruction(&mut self, it: Value<'c>) -> Encoded<'c> {
        use Opcode::*;
        let unknown = || refuse(format!("the instruction `{it}`"));
        let Some(opcode) = it.opcode() else { return unknown() };
        let at = |index| it.operand(index);
        let flagged = |mut fields: Vec<Field<'c>>| {
            fields.extend(flags(it, opcode).map(Number));
            fields
        };
        if let Some(binary) = codes::binary(opcode) {
            let fields = vec![self.typed(at(0))?, self.relative(at(1))?, Number(binary)];
            return Ok((code::BINARY, flagged(fields)));
        }
        if let Some(cast) = codes::cast(opcode) {
            return Ok((code::CAST, vec![self.typed(at(0))?, self.ty(it.ty())?, Number(cast)]));
        }
        let indices = || it.member_indices().into_iter().map(|index| Number(index.into()));
        Ok(match opcode {
            LLVMFNeg => (code::UNARY, flagged(vec![self.typed(at(0))?, Number(0)])),
            LLVMFreeze => (code::FREEZE, vec![self.typed(at(0))?]),
            LLVMICmp | LLVMFCmp => {
                let test =
                    if opcode == LLVMICmp { it.int_test() as u64 } else { it.float_test() as u64 };
                (
                    code::COMPARE,
                    flagged(vec![self.typed(at(0))?, self.relative(at(1))?, Number(test)]),
                )
            }
            LLVMSelect => {
                let fields = vec![self.typed(at(1))?, self.relative(at(2))?, self.typed(at(0))?];
                (code::SELECT, flagged(fields))
            }
            LLVMExtractElement => {
                (code::EXTRACT_ELEMENT, vec![self.typed(at(0))?, self.typed(at(1))?])
            }
            LLVMInsertElement => {
                let fields = vec![self.typed(at(0))?, self.relative(at(1))?, self.typed(at(2))?];
                (code::INSERT_ELEMENT, fields)
            }
            LLVMShuffleVector => {
                let mask =
                    Relative(Operand::Constant(self.writer.shuffle_mask(&it.shuffle_mask())));
                (code::SHUFFLE, vec![self.typed(at(0))?, self.relative(at(1))?, mask])
            }
            LLVMExtractValue => {
                (code::EXTRACT_VALUE, [self.typed(at(0))?].into_iter().chain(indices()).collect())
            }
            LLVMInsertValue => {
                let values = [self.typed(at(0))?, self.typed(at(1))?];
                (code::INSERT_VALUE, values.into_iter().chain(indices()).collect())
            }
            LLVMAlloca if it.ty().address_space() == Some(0) => self.alloca(it)?,
            LLVMLoad | LLVMStore if it.ordering() == Ordering::LLVMAtomicOrderingNotAtomic => {
                self.access(it)?
            }
            LLVMGetElementPtr => self.address(it)?,
            LLVMCall if !it.has_call_obligations() => self.call(it)?,
            LLVMPHI => (code::PHI, flagged(self.phi(it)?)),
            LLVMRet if it.operand_count() == 0 => (code::RETURN, vec![]),
            LLVMRet => (code::RETURN, vec![self.typed(at(0))?]),
            LLVMBr => {
                let mut fields: Vec<_> =
                    it.successors().into_iter().map(|to| self.label(to)).collect();
                fields.extend(it.branch_condition().map(|it| self.relative(it)).transpose()?);
                (code::BRANCH, fields)
            }
            LLVMSwitch => {
                let default = self.label(it.successors()[0]);
                let mut fields = vec![self.ty(at(0).ty())?, self.relative(at(0))?, default];
                for (value, to) in it.case_values() {
                    fields.extend([Absolute(self.plain(value)?), self.label(to)]);
                }
                (code::SWITCH, fields)
            }
            LLVMUnreachable => (code::UNREACHABLE, vec![]),
            _ => return unknown(),
        })
    }

    fn alloca(&mut self, it: Value<'c>) -> Encoded<'c> {
        const EXPLICIT_TYPE: u64 = 1 << 6;
        let (count, align) = (it.operand(0), alignment(it.alignment()));
        if !(1..32).contains(&align) {
            return refuse(format!("the alignment of `{it}`"));
        }
        let types = [self.ty(it.allocated_type())?, self.ty(count.ty())?];
        let rest = [Absolute(self.plain(count)?), Number(align | EXPLICIT_TYPE)];
        Ok((code::ALLOCA, [types, rest].concat()))
    }

    fn access(&mut self, it: Value<'c>) -> Encoded<'c> {
        let manner = [Number(alignment(it.alignment())), Number(it.is_volatile().into())];
        if it.is(Opcode::LLVMLoad) {
            let ty = self.writer.types.plain(it.ty())?;
            let source = [self.pointer_to(ty, it.operand(0))?, Number(ty)];
            return Ok((code::LOAD, [source, manner].concat()));
        }
        let ty = self.writer.types.plain(it.operand(0).ty())?;
        let operands = [self.pointer_to(ty, it.operand(1))?, self.typed(it.operand(0))?];
        Ok((code::STORE, [operands, manner].concat()))
    }

    fn address(&mut self, it: Value<'c>) -> Encoded<'c> {
        let (base, indexed) = self.writer.types.indexing(it)?;
        let base = Typed(self.operand(it.operand(0), base)?, base);
        let mut fields = vec![Number(it.stays_in_bounds().into()), Number(indexed), base];
        for index in it.operands().into_iter().skip(1) {
            fields.push(self.typed(index)?);
        }
        Ok((code::GEP, fields))
    }

    fn phi(&mut self, it: Value<'c>) -> Result<Vec<Field<'c>>, Error> {
        let mut fields = vec![self.ty(it.ty())?];
        for (value, from) in it.incoming() {
            let operand = match it.ty().scalar().is_pointer() {
                true => Operand::Leaving(value, from),
                false => self.plain(value)?,
            };
            fields.extend([Signed(operand), self.label(from)]);
        }
        Ok(fields)
    }

    fn call(&mut self, it: Value<'c>) -> Encoded<'c> {
        const EXPLICIT_TYPE: u64 = 1 << 15;
        const HAS_FAST_MATH: u64 = 1 << 17;
        let arguments = it.arguments();
        let pointee = it.callee().map(symbols::required_pointee).transpose()?.flatten();
        let signature = self.writer.types.function(it.called_type(), pointee)?;
        let fast_math = flags(it, Opcode::LLVMCall);
        let markers = EXPLICIT_TYPE | fast_math.map_or(0, |_| HAS_FAST_MATH);
        let mut fields = vec![
            Number(self.writer.attributes.list(it, arguments.len())?),
            Number(symbols::calling_convention(it)? << 1 | markers),
        ];
        fields.extend(fast_math.map(Number));
        fields.extend([Number(signature), self.pointer_to(signature, it.called_value())?]);
        let parameters = self.writer.types.parameters(it.called_type(), pointee)?;
        for (argument, ty) in arguments.into_iter().zip(parameters) {
            fields.push(Relative(self.operand(argument, ty)?));
        }
        Ok((code::CALL, fields))
    }
}

/// The flags that LLVM 14 has for this instruction, if any is set. Newer ones only add poison.
fn flags(it: Value<'_>, opcode: Opcode) -> Option<u64> {
    use Opcode::*;
    let bits = match opcode {
        LLVMAdd | LLVMSub | LLVMMul | LLVMShl => {
            u64::from(it.has_no_unsigned_wrap()) | u64::from(it.has_no_signed_wrap()) << 1
        }
        LLVMUDiv | LLVMSDiv | LLVMLShr | LLVMAShr => it.is_exact().into(),
        _ if opcode == LLVMFCmp || it.ty().scalar().is_float() => {
            // Only `reassoc` has another place in bitcode than in the C API.
            let bits = u64::from(it.fast_math_bits());
            bits & 0x7e | (bits & 1) << 7
        }
        _ => 0,
    };
    (bits != 0).then_some(bits)
}
