//! Unrolls the loops in which each lane walks along a row of its own, as in `a[i * n + k]`.
//!
//! One element of each row is a gather. Several consecutive ones are a record, which a lane loads at once.

use anywarp_core::CompileError;
use anywarp_llvm::{Module, Opcode, Value};

use crate::analysis::cfg::{Cfg, Node};
use crate::analysis::divergence::Divergence;
use crate::analysis::linear::Linear;
use crate::analysis::shape_rules::Inputs;
use crate::{intrinsic, ir};

const COPIES: u32 = 4;
/// A longer body spends little of its time on the loads.
const LONGEST_BODY: usize = 60;

/// `kernel` is in canonical form, and stays so unless this returns true.
pub fn run<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    inputs: &Inputs<'_>,
) -> Result<bool, CompileError> {
    let cfg = Cfg::new(kernel);
    let is_simple = |&header: &usize| cfg.successors[header].contains(&header);
    let walks = Vec::from_iter((0..cfg.blocks.len()).filter(is_simple).filter_map(|header| {
        let addresses = walking_addresses(module, &cfg.blocks[header].instructions());
        (!addresses.is_empty()).then_some((header, addresses))
    }));
    if walks.is_empty() {
        return Ok(false);
    }
    let divergence = Divergence::new(&cfg, inputs);
    let mut is_asked = false;
    for (header, addresses) in walks {
        let is_gathered = |&(address, bytes): &(Value<'c>, i64)| {
            divergence.shapes.of(address).pattern().is_none_or(|it| it.stride.abs() > bytes)
        };
        if !divergence.divergent.contains(&Node::whole_loop(header))
            && addresses.iter().any(is_gathered)
            && let Some(latch) = cfg.blocks[header].terminator()
        {
            latch.set_loop_hint("llvm.loop.unroll.count", Some(COPIES));
            is_asked = true;
        }
    }
    if !is_asked {
        return Ok(false);
    }
    let passes =
        "loop-unroll<O2;no-partial;no-peeling;no-upperbound;full-unroll-max=0>,simplifycfg";
    module.run_function_passes(kernel, passes, None).map_err(CompileError::internal)?;
    Ok(true)
}

/// The loads' addresses that move on by one element in each iteration, with the element's size.
fn walking_addresses<'c>(module: &Module<'c>, body: &[Value<'c>]) -> Vec<(Value<'c>, i64)> {
    let only_reads = |&it: &Value<'c>| match it.opcode() {
        Some(Opcode::LLVMCall) => intrinsic::is_lanewise(it),
        Some(Opcode::LLVMLoad) => ir::is_plain_access(it),
        _ => ir::accessed(it).is_none(),
    };
    if body.len() > LONGEST_BODY || !body.iter().all(only_reads) {
        return Vec::new();
    }
    let step_of = |term: Value<'c>| {
        if !body.contains(&term) {
            return Some(0);
        }
        let incoming = term.is(Opcode::LLVMPHI).then(|| term.incoming())?;
        let (next, _) = incoming.into_iter().find(|&(_, from)| from == term.block())?;
        match next.opcode()? {
            Opcode::LLVMAdd if next.operand(0) == term => next.operand(1).as_i64(),
            Opcode::LLVMGetElementPtr if next.operand(0) == term => {
                let (step, variable) = module.layout().address_terms(next);
                variable.is_empty().then_some(step)
            }
            _ => None,
        }
    };
    let walking = |&load: &Value<'c>| {
        let (address, ty) = ir::accessed(load)?;
        let bytes = i64::from(ir::lane_bytes(ty)?);
        let terms = Linear::of(address, module.layout()).terms;
        let step = terms.into_iter().try_fold(0_i64, |sum, (term, _, scale)| {
            sum.checked_add(step_of(term)?.checked_mul(scale)?)
        })?;
        (step == bytes).then_some((address, bytes))
    };
    body.iter().filter_map(walking).collect()
}
