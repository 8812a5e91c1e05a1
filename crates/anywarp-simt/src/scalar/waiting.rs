//! Finds the loops in which a thread may be waiting for another.

use anywarp_llvm::{IntTest, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::analysis::cfg::{BlockId, Cfg, reverse_post_order};
use crate::builtin::Builtin;
use crate::stepped::Mark;
use crate::{intrinsic, ir};

pub struct WaitingLoop<'c> {
    pub header: BlockId,
    /// One of the volatile or atomic reads that it waits on.
    pub source: Value<'c>,
    /// Whether a branch depends on that read itself, and not only on memory that it may have reached.
    pub is_evident: bool,
}

pub fn waiting_loops<'c>(cfg: &Cfg<'c>) -> Vec<WaitingLoop<'c>> {
    let headers = (0..cfg.blocks.len()).filter(|block| cfg.loops.contains_key(block));
    headers.filter_map(|header| waits_on(cfg, header)).collect()
}

/// Whether the result can change because of what another thread does meanwhile.
fn observes_others(instruction: Value<'_>) -> bool {
    let observes = |instruction: Value<'_>| match instruction.opcode() {
        Some(Opcode::LLVMLoad) => !ir::is_plain_access(instruction),
        Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => instruction.is_used(),
        _ => false,
    };
    let counts = |callee: &Value<'_>| !ir::is_per_thread(*callee);
    let callees = |function| Vec::from_iter(ir::callees(function).into_iter().filter(counts));
    let called = reverse_post_order(instruction.callee().filter(counts), callees);
    observes(instruction) || called.into_iter().flat_map(Value::instructions).any(observes)
}

/// A loop waits if what it observes can decide when it ends. It does not if that only steers its
/// body, and a counter of its own is tested in every iteration.
fn waits_on<'c>(cfg: &Cfg<'c>, header: BlockId) -> Option<WaitingLoop<'c>> {
    let body = &cfg.loops[&header];
    let instructions: Vec<_> =
        body.blocks.iter().flat_map(|&b| cfg.blocks[b].instructions()).collect();
    let inside: FxHashSet<_> = instructions.iter().copied().collect();
    // A fence makes plain loads see other threads' stores too.
    let has_fence = instructions.iter().any(|instruction| instruction.is(Opcode::LLVMFence));
    let is_source = |&i: &Value<'c>| observes_others(i) || has_fence && i.is(Opcode::LLVMLoad);
    let sources: Vec<_> = instructions.iter().copied().filter(is_source).collect();
    let first = *sources.first()?;

    let is_phi_of_header = |v: Value<'c>| v.is(Opcode::LLVMPHI) && v.block() == cfg.blocks[header];
    let users = |value: Value<'c>| {
        let mut users = value.users();
        users.retain(|&user| inside.contains(&user) && !is_retry_test(user, is_phi_of_header));
        users
    };
    let mut tainted = FxHashSet::from_iter(reverse_post_order(sources.clone(), users));
    let is_branch = |i: &Value<'c>| matches!(i.opcode(), Some(Opcode::LLVMBr | Opcode::LLVMSwitch));
    let is_opaque_call = |i: Value<'c>| {
        i.is(Opcode::LLVMCall)
            && Builtin::called_by(i).is_none()
            && !intrinsic::is_lanewise(i)
            && !ir::is_check(i)
            && Mark::called_by(i).is_none()
    };
    let writes_it = |&i: &Value<'c>| match i.opcode() {
        Some(Opcode::LLVMStore) => true,
        Some(Opcode::LLVMAtomicRMW) => i.operands().iter().any(|operand| tainted.contains(operand)),
        _ => is_opaque_call(i),
    };
    let reads =
        instructions.iter().copied().filter(|&i| i.is(Opcode::LLVMLoad) || is_opaque_call(i));
    let is_evident = tainted.iter().any(is_branch);
    let waiting = WaitingLoop { header, source: first, is_evident };
    let steers = is_evident
        || tainted.iter().any(writes_it) && reverse_post_order(reads, users).iter().any(is_branch);
    if !steers {
        return None;
    }
    // A steered body can change any value that is merged in it or passes through memory.
    let merged =
        |&i: &Value<'c>| i.is(Opcode::LLVMLoad) || i.is(Opcode::LLVMPHI) && !is_phi_of_header(i);
    let exits = Vec::from_iter(cfg.exit_branches(header));
    if exits.iter().any(|(_, branch)| tainted.contains(branch)) {
        return Some(waiting);
    }
    tainted.extend(reverse_post_order(instructions.iter().copied().filter(merged), users));
    let counts = |&(block, branch): &(BlockId, Value<'c>)| {
        let operands = |v: Value<'c>| if inside.contains(&v) { v.operands() } else { Vec::new() };
        !tainted.contains(&branch)
            && body.latches.iter().all(|&latch| cfg.dominates(block, latch))
            && reverse_post_order([branch], operands).into_iter().any(is_phi_of_header)
    };
    (!exits.iter().any(counts)).then_some(waiting)
}

/// Recognises the test of a compare-and-swap that next expects whatever it just found. That only
/// fails when another thread has made progress, so nobody is waited for.
fn is_retry_test<'c>(test: Value<'c>, is_phi_of_header: impl Fn(Value<'c>) -> bool) -> bool {
    let member_of_swap = |value: Value<'c>, member: u32| {
        let swap = value.is(Opcode::LLVMExtractValue).then(|| value.operand(0))?;
        (swap.is(Opcode::LLVMAtomicCmpXchg) && value.member_indices() == [member]).then_some(swap)
    };
    let compared_swap = || {
        let is_equality = test.is(Opcode::LLVMICmp)
            && matches!(test.int_test(), IntTest::LLVMIntEQ | IntTest::LLVMIntNE);
        let operands = is_equality.then(|| test.operands())?;
        let swap = operands.iter().find_map(|&operand| member_of_swap(operand, 0))?;
        operands.contains(&swap.operand(1)).then_some(swap)
    };
    member_of_swap(test, 1).or_else(compared_swap).is_some_and(|swap| {
        let expected = swap.operand(1);
        is_phi_of_header(expected)
            && expected.operands().into_iter().any(|next| member_of_swap(next, 0) == Some(swap))
    })
}
