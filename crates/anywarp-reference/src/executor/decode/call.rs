//! Calls: of defined functions, of portable IR's built-ins and of LLVM's intrinsics.

use anywarp_llvm::{Opcode, Value};

use super::layout::scalar_bits;
use super::{Decoded, Decoder, number_in};
use crate::executor::code::{Meeting, Operand, Operation, Query, ShuffleMode};
use crate::executor::{Fault, arithmetic, memory};

/// Intrinsics that only inform an optimiser.
const HINTS: [&str; 6] = [
    "lifetime.start",
    "lifetime.end",
    "assume",
    "experimental.noalias.scope.decl",
    "donothing",
    "sideeffect",
];

fn query(name: &str) -> Option<Query> {
    let (stem, last) = name.rsplit_once('.').unwrap_or_default();
    Some(match (name, stem, ["x", "y", "z"].iter().position(|&axis| axis == last)) {
        ("dimensions", ..) => Query::Dimensions,
        ("lane.id", ..) => Query::Lane,
        ("warp.active", ..) => Query::ActiveLanes,
        ("shared.dynamic.size", ..) => Query::DynamicSharedBytes,
        (_, "thread.id", Some(axis)) => Query::ThreadId(axis),
        (_, "block.id", Some(axis)) => Query::BlockId(axis),
        (_, "block.dim", Some(axis)) => Query::BlockDim(axis),
        (_, "global.offset", Some(_)) => Query::GlobalOffset,
        (_, "grid.dim", Some(axis)) => Query::GridDim(axis),
        _ => return None,
    })
}

fn meeting(name: &str) -> Option<Meeting> {
    Some(match name {
        "barrier" | "barrier.count" => Meeting::Barrier,
        "warp.sync" => Meeting::WarpSync,
        "warp.ballot" => Meeting::Ballot,
        "warp.shuffle.idx" => Meeting::Shuffle(ShuffleMode::Index),
        "warp.shuffle.up" => Meeting::Shuffle(ShuffleMode::Up),
        "warp.shuffle.down" => Meeting::Shuffle(ShuffleMode::Down),
        "warp.shuffle.xor" => Meeting::Shuffle(ShuffleMode::Xor),
        _ => return None,
    })
}

/// The operation of an intrinsic such as `sadd.with.overflow`, and whether it is signed.
fn checked_operation(name: &str) -> Option<(Opcode, bool)> {
    let (sign, operation) = name.strip_suffix(".with.overflow")?.split_at_checked(1)?;
    let opcode = match operation {
        "add" => Opcode::LLVMAdd,
        "sub" => Opcode::LLVMSub,
        "mul" => Opcode::LLVMMul,
        _ => return None,
    };
    Some((opcode, sign == "s"))
}

impl<'c> Decoder<'_, 'c> {
    pub(super) fn call(&mut self, call: Value<'c>) -> Decoded<Vec<Operand>> {
        let callee = call.callee().ok_or("indirect calls and inline assembly")?;
        let name = callee.name();
        if callee.value_type() != call.called_type() || call.called_type().is_variadic() {
            return Err(format!("a variadic or mistyped call of `{name}`"));
        }
        let result = if let Some(intrinsic) = callee.intrinsic_name() {
            self.intrinsic(call, intrinsic.trim_start_matches("llvm."))?
        } else if !callee.is_declaration() {
            let arguments = self.concatenated(&call.arguments())?.into();
            let function = number_in(&mut self.reached.functions, callee);
            let to = self.output.register_count;
            self.emit(Operation::Call { to, function, arguments });
            Some(self.registers_for(call.ty())?)
        } else if let Some(built_in) = name.strip_prefix("anywarp.") {
            self.built_in(call, built_in)?.map(|result| vec![result])
        } else {
            None
        };
        result.ok_or_else(|| format!("the function `{name}`"))
    }

    /// `None` if there is no such built-in.
    fn built_in(&mut self, call: Value<'c>, name: &str) -> Decoded<Option<Operand>> {
        if let Some(meeting) = meeting(name) {
            let arguments = self.concatenated(&call.arguments())?;
            let arguments = self.padded(&arguments);
            return Ok(Some(self.produce(|to| Operation::Meet { to, meeting, arguments })));
        }
        Ok(match name {
            "state" => Some(self.constant(memory::STATE.into())),
            "shared.dynamic" => Some(self.constant(memory::DYNAMIC_SHARED.into())),
            // It stands for a CPU of no particular level.
            "target.is" => match [0, 1].map(|at| call.operand(at).as_u64()) {
                [Some(family), Some(0)] => Some(self.constant((family <= 1).into())),
                [Some(2..), Some(_)] => Some(self.constant(0)),
                _ => None,
            },
            "trap" => {
                self.stop(Fault::Trap);
                Some(self.constant(0))
            }
            _ => query(name).map(|query| self.produce(|to| Operation::Query { to, query })),
        })
    }

    /// `None` if the intrinsic is not one that this executor knows.
    fn intrinsic(&mut self, call: Value<'c>, name: &str) -> Decoded<Option<Vec<Operand>>> {
        let arguments = call.arguments();
        if let Some(rule) = arithmetic::intrinsic(name, self.semantics.fuse_multiply_add) {
            return self.lane_by_lane(rule, &arguments, call.ty()).map(Some);
        }
        if let Some((opcode, signed)) = checked_operation(name) {
            let rules = [arithmetic::instruction(opcode), arithmetic::overflow(opcode, signed)];
            let mut result = Vec::new();
            for (member, rule) in (0..).zip(rules.into_iter().flatten()) {
                result.extend(self.lane_by_lane(rule, &arguments, call.ty().member(member))?);
            }
            return Ok(Some(result));
        }
        if let Some(rule) = name.strip_prefix("vector.reduce.").and_then(arithmetic::reduction) {
            let bits = scalar_bits(self.layout, call.ty())?;
            let lanes = self.operands(arguments[0])?.into_iter();
            return Ok(lanes
                .reduce(|a, b| self.compute(rule, &[a, b], bits, bits))
                .map(|r| vec![r]));
        }
        match name {
            "memcpy" | "memcpy.inline" | "memmove" => {
                let arguments = self.concatenated(&arguments)?;
                let [to, from, bytes] = self.padded(&arguments);
                self.emit(Operation::Copy { to, from, bytes });
            }
            "memset" | "memset.inline" => {
                let arguments = self.concatenated(&arguments)?;
                let [to, byte, bytes] = self.padded(&arguments);
                self.emit(Operation::Fill { to, byte, bytes });
            }
            "trap" => self.stop(Fault::Trap),
            // "No" is always a right answer.
            "is.constant" => return Ok(Some(vec![self.constant(0)])),
            _ if HINTS.contains(&name) => {}
            _ => return Ok(None),
        }
        Ok(Some(Vec::new()))
    }
}
