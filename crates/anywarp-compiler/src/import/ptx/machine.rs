//! PTX's registers as variables of the function, and reading and writing an instruction's operands.

use anywarp_llvm::{Builder, Context, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::syntax::Operand;
use super::types::{Kind, PtxType, WORD};
use crate::import::builtins::Builtins;

/// Innermost last. A register outlives its statement unless it is declared within braces.
pub(super) type Scopes<'c> = Vec<FxHashMap<String, Value<'c>>>;

/// Translates one assembly statement. Each method gives `None` for what has no translation.
pub(super) struct Machine<'a, 'c> {
    pub module: &'a Module<'c>,
    pub builtins: Builtins<'a, 'c>,
    /// Where variables are made.
    pub entry: &'a Builder<'c>,
    /// The variable of each of the statement's operands.
    pub given: Vec<Value<'c>>,
    /// Whether the statement must run each time, as in a loop that waits for a store.
    pub is_volatile: bool,
    pub scopes: &'a mut Scopes<'c>,
}

impl<'c> Machine<'_, 'c> {
    pub fn context(&self) -> &'c Context {
        self.module.context()
    }

    pub fn builder(&self) -> &Builder<'c> {
        &self.builtins.builder
    }

    /// Calls an intrinsic that is overloaded on the type of its first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        let function = self.module.intrinsic(&format!("llvm.{name}"), &[arguments[0].ty()]);
        self.builder().call(function, arguments)
    }

    /// Calls `llvm.nvvm.NAME`, which the importer translates or a back end refuses.
    pub fn nvvm(&self, name: &str, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let function = self.module.declare(&format!("llvm.nvvm.{name}"), result.function(&types));
        self.builder().call(function, arguments)
    }

    fn variable(&self, operand: &Operand<'_>) -> Option<Value<'c>> {
        match *operand {
            Operand::Given(index) => self.given.get(index).copied(),
            Operand::Name(name) => self.scopes.iter().rev().find_map(|it| it.get(name).copied()),
            _ => None,
        }
    }

    /// A register's value, in the type that it was declared or passed with.
    pub fn read_as_held(&self, operand: &Operand<'_>) -> Option<Value<'c>> {
        let variable = self.variable(operand)?;
        Some(self.builder().load(variable.allocated_type(), variable))
    }

    pub fn read(&self, operand: &Operand<'_>, ty: PtxType) -> Option<Value<'c>> {
        let (builder, llvm) = (self.builder(), ty.llvm(self.context()));
        let value = match *operand {
            Operand::Integer(number) if !ty.is_float() => {
                self.context().int(ty.bits * ty.lanes).constant(number as i64)
            }
            Operand::Integer(number) if ty.lanes == 1 => llvm.float_constant(number as f64),
            Operand::Float(number) if ty.is_float() && ty.lanes == 1 => llvm.float_constant(number),
            Operand::FloatBits(bits, width) if width == ty.bits => {
                self.context().int(width).constant(bits as i64)
            }
            Operand::FloatBits(bits, 32) if ty.is_float() && ty.lanes == 1 => {
                llvm.float_constant(f32::from_bits(bits as u32).into())
            }
            Operand::FloatBits(bits, _) if ty.is_float() && ty.lanes == 1 => {
                llvm.float_constant(f64::from_bits(bits))
            }
            Operand::Not(ref inner) if ty.kind == Kind::Predicate => {
                builder.not(self.read(inner, ty)?)
            }
            Operand::Vector(ref parts) => {
                let (part, whole) = (part_type(ty, parts.len())?, self.context().int(ty.bits));
                (0..).zip(parts).try_fold(whole.zero(), |packed, (index, operand)| {
                    let bits = builder.resize(self.read(operand, part)?, whole);
                    let offset = whole.constant(index * i64::from(part.bits));
                    Some(builder.or(packed, builder.shl(bits, offset)))
                })?
            }
            Operand::Name(name) if self.variable(operand).is_none() => self.special(name)?,
            _ => self.read_as_held(operand)?,
        };
        Some(self.reinterpret(value, llvm, ty.is_signed()))
    }

    /// Reads `N` operands of one type, which must be all that there are.
    pub fn read_all<const N: usize>(
        &self,
        operands: &[Operand<'_>],
        ty: PtxType,
    ) -> Option<[Value<'c>; N]> {
        let values: Option<Vec<_>> = operands.iter().map(|it| self.read(it, ty)).collect();
        values?.try_into().ok()
    }

    /// A register may be wider than `value`, which is then extended as `ty` says.
    pub fn write(&self, operand: &Operand<'_>, value: Value<'c>, ty: PtxType) -> Option<()> {
        let builder = self.builder();
        match operand {
            Operand::Name("_") => {}
            Operand::Vector(parts) => {
                let (part, whole) = (part_type(ty, parts.len())?, self.context().int(ty.bits));
                let bits = self.reinterpret(value, whole, false);
                for (index, operand) in (0..).zip(parts) {
                    let moved = builder.lshr(bits, whole.constant(index * i64::from(part.bits)));
                    self.write(operand, builder.resize(moved, part.llvm(self.context())), part)?;
                }
            }
            _ => {
                let variable = self.variable(operand)?;
                let held = self.reinterpret(value, variable.allocated_type(), ty.is_signed());
                builder.store(held, variable);
            }
        }
        Some(())
    }

    /// Keeps the low bits.
    pub fn reinterpret(&self, value: Value<'c>, to: Type<'c>, is_signed: bool) -> Value<'c> {
        let (builder, from) = (self.builder(), value.ty());
        let as_integer = |ty| self.context().int(self.module.layout().bits_of(ty) as u32);
        if from == to {
            return value;
        }
        let bits = match from.is_pointer() {
            true => builder.pointer_cast(value, as_integer(from)),
            false => builder.bitcast(value, as_integer(from)),
        };
        let bits = self.extend(bits, as_integer(to), is_signed);
        match to.is_pointer() {
            true => builder.cast(Opcode::LLVMIntToPtr, bits, to),
            false => builder.bitcast(bits, to),
        }
    }

    pub fn extend(&self, value: Value<'c>, to: Type<'c>, is_signed: bool) -> Value<'c> {
        match is_signed {
            true => self.builder().resize_signed(value, to),
            false => self.builder().resize(value, to),
        }
    }

    fn special(&self, name: &str) -> Option<Value<'c>> {
        let (builder, word) = (self.builder(), WORD.llvm(self.context()));
        let read = |register: &str| self.nvvm(&format!("read.ptx.sreg.{register}"), word, &[]);
        if name == "WARP_SZ" {
            return Some(read("warpsize"));
        }
        let register = name.strip_prefix('%')?;
        Some(match register.split_once(['.', '_']) {
            Some(("tid" | "ntid" | "ctaid" | "nctaid", "x" | "y" | "z")) => read(register),
            Some(("lanemask", test @ ("eq" | "le" | "lt" | "ge" | "gt"))) => {
                read(&format!("lanemask.{test}"))
            }
            _ if ["laneid", "dynamic_smem_size", "clock"].contains(&register) => read(register),
            _ if register == "clock64" => {
                self.nvvm("read.ptx.sreg.clock64", self.context().int(64), &[])
            }
            // PTX promises only a number that no other warp of the block has.
            _ if register == "warpid" => {
                let linear = ["z", "y", "x"].into_iter().fold(word.zero(), |outer, axis| {
                    let rows = builder.mul(outer, read(&format!("ntid.{axis}")));
                    builder.add(rows, read(&format!("tid.{axis}")))
                });
                builder.udiv(linear, read("warpsize"))
            }
            _ => return None,
        })
    }
}

/// Of the parts that `mov` packs or unpacks.
fn part_type(whole: PtxType, count: usize) -> Option<PtxType> {
    let fits = whole.kind == Kind::Bits && matches!(count, 1 | 2 | 4) && whole.bits >= 16;
    fits.then(|| PtxType { bits: whole.bits / count as u32, ..whole })
}
