//! Inlines a kernel's callees and optimises it as scalar code.

use anywarp_core::limits::{BLOCK_THREADS, GRID_DIMENSION};
use anywarp_core::{AddressSpace, CompileError};
use anywarp_llvm::{AtomicOp, AttributePlace, Builder, Module, Opcode, Ordering, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::LANES;
use crate::analysis::cfg::reverse_post_order;
use crate::analysis::threads::ThreadLayout;
use crate::builtin::{Builtin, WarpOp};
use crate::ir::{self, callees};

/// With no native 64-bit integers, LLVM does not widen 32-bit arithmetic, which in vectors would
/// cost double and would lose the wrap flags.
const LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n8:16:32";

/// Gives one function in SSA form, with no pass that reasons about overflow.
const INLINING: &str = "globaldce,function(lower-expect,sroa<modify-cfg>),always-inline,globaldce,\
    function(sroa<modify-cfg>)";

/// These three leave out passes that copy code across branches (jump threading, unswitching), which parts lanes
/// that could stay together, and induction-variable widening, for the reason above.
const BEFORE_LOOPS: &str = "function(simplifycfg,sroa<modify-cfg>,scalarizer<load-store>,\
    early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,lower-constant-intrinsics,\
    correlated-propagation,simplifycfg)";
const LOOPS: &str = "function(reassociate,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm))";
const AFTER_LOOPS: &str = "function(simplifycfg,instcombine<no-verify-fixpoint>,\
    loop(loop-deletion,loop-unroll-full),sroa<modify-cfg>,gvn<no-pre;no-load-pre>,sccp,\
    instcombine<no-verify-fixpoint>,dse,scalarizer<load-store>,adce,simplifycfg),globaldce";

/// A function stays a call, made once per lane, if its inlined copies would add more instructions
/// than this. Without a bound, a few nested calls could ask for exponential work.
const INLINED_INSTRUCTIONS: usize = 200_000;

pub fn run<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    threads: ThreadLayout,
) -> Result<(), CompileError> {
    module.set_layout(LAYOUT);
    copy_by_value_parameters(module, kernel);
    lower_barrier_counts(module);
    inline(module, kernel, threads.block)?;
    let passes = |names| module.run_passes(names, None).map_err(CompileError::internal);
    passes(BEFORE_LOOPS)?;
    super::wrapping::keeping_sums(module, kernel, || passes(LOOPS))?;
    passes(AFTER_LOOPS)
}

/// Inlines all but recursive, per-thread and very large functions, tells LLVM what the built-ins do,
/// and withdraws the promises about aliasing and overflow that portable IR does not make.
pub fn inline<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    block: Option<[u32; 3]>,
) -> Result<(), CompileError> {
    plan_inlining(module, kernel, block);
    module.run_passes(INLINING, None).map_err(CompileError::internal)?;
    module.functions().into_iter().for_each(super::wrapping::run);
    Ok(())
}

/// The part of [`inline`] that comes before any pass.
pub fn plan_inlining<'c>(module: &Module<'c>, kernel: Value<'c>, block: Option<[u32; 3]>) {
    let threads = ThreadLayout { block };
    let functions = reverse_post_order([kernel], callees);
    forget_aliasing_promises(kernel, &functions);
    for &function in &functions {
        if let Some(builtin) = Builtin::of_function(function) {
            describe(module, function, builtin, threads);
        }
    }
    choose_inlining(module, kernel, &functions);
}

/// All threads are given the same argument buffer, so each gets a copy that it may change. LLVM
/// removes the copies that are only read.
pub fn copy_by_value_parameters<'c>(module: &Module<'c>, kernel: Value<'c>) {
    let context = module.context();
    let Some(start) = kernel.entry_block().and_then(|entry| entry.first_ordinary()) else { return };
    let builder = Builder::before(context, start);
    for (index, parameter) in (0..).zip(kernel.parameters()) {
        let place = AttributePlace::Parameter(index);
        let Some(ty) = kernel.attribute(place, "byval").map(|byval| byval.ty()) else { continue };
        let align = kernel.attribute(place, "align").map_or(1, |align| align.number());
        let bytes = module.layout().size_of(ty);
        let copy = builder.alloca(ty);
        copy.set_alignment(align as u32);
        copy.mark(BY_VALUE);
        parameter.replace_all_uses_with(copy);
        let (length, volatile) = (context.const_i64(bytes), context.const_bool(false));
        let memcpy = module.intrinsic("llvm.memcpy", &[copy.ty(), parameter.ty(), length.ty()]);
        builder.call(memcpy, &[copy, parameter, length, volatile]);
        kernel.remove_attribute(place, "byval");
        kernel.remove_attribute(place, "writable");
        kernel.remove_attribute(place, "readnone");
        kernel.remove_attribute(place, "writeonly");
        kernel.add_attribute(place, context.attribute("noalias", 0));
        kernel.add_attribute(place, context.attribute("readonly", 0));
        kernel.add_attribute(place, context.string_attribute(BY_VALUE, ""));
    }
}

/// Marks a kernel parameter that points into the argument buffer, and the thread's copy of it.
pub const BY_VALUE: &str = "anywarp-by-value";

/// Counts in a shared word that is never reset, by reading it before and after.
fn lower_barrier_counts(module: &Module<'_>) {
    let is_count = |&f: &Value<'_>| Builtin::of_function(f) == Some(Builtin::BarrierCount);
    let Some(function) = module.functions().into_iter().find(is_count) else { return };
    let context = module.context();
    let counter = module.add_global("barrier.count", context.int(32), AddressSpace::Shared as u32);
    for call in ir::calls_of(function) {
        let builder = Builder::before(context, call);
        let before = builder.load(call.ty(), counter);
        Builtin::Barrier.call(module, &builder, context.void(), &[]);
        let vote = builder.resize(call.operand(0), call.ty());
        let relaxed = Ordering::LLVMAtomicOrderingMonotonic;
        builder.atomic_rmw(AtomicOp::LLVMAtomicRMWBinOpAdd, counter, vote, relaxed);
        Builtin::Barrier.call(module, &builder, context.void(), &[]);
        call.replace_with(builder.sub(builder.load(call.ty(), counter), before));
    }
}

/// `restrict` and its metadata speak of one call by one thread. LLVM would also take them to hold across
/// a barrier, and after widening across warps and iterations. Only the parameters of a kernel whose
/// threads do not communicate keep it.
fn forget_aliasing_promises<'c>(kernel: Value<'c>, functions: &[Value<'c>]) {
    let mut communicates = false;
    for instruction in functions.iter().flat_map(|function| function.instructions()) {
        communicates |= match instruction.opcode() {
            Some(Opcode::LLVMLoad | Opcode::LLVMStore) => !ir::is_plain_access(instruction),
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg | Opcode::LLVMFence) => true,
            _ => Builtin::called_by(instruction).is_some_and(Builtin::synchronises),
        };
        for kind in ["alias.scope", "noalias", "tbaa", "tbaa.struct"] {
            instruction.remove_metadata(kind);
        }
    }
    for &function in functions.iter().filter(|function| !function.is_declaration()) {
        for place in (0..function.parameters().len() as u32).map(AttributePlace::Parameter) {
            if function != kernel || communicates && kernel.attribute(place, BY_VALUE).is_none() {
                ir::calls_of(function)
                    .into_iter()
                    .chain([function])
                    .for_each(|f| f.remove_attribute(place, "noalias"));
            }
        }
    }
}

/// Tells LLVM what a built-in may do, and folds those that the block's shape decides.
fn describe<'c>(module: &Module<'c>, function: Value<'c>, builtin: Builtin, threads: ThreadLayout) {
    // In the `memory` attribute, two bits per kind of location; the second is inaccessible memory.
    const NO_MEMORY: u64 = 0;
    const HIDDEN_MEMORY: u64 = 0b11 << 2;
    let context = module.context();
    let extent = |dimension: usize| threads.block.map(|block| block[dimension]);
    let range = match builtin {
        Builtin::ThreadId(d) => Some(0..extent(d).unwrap_or(BLOCK_THREADS)),
        Builtin::BlockDim(d) => Some(extent(d).map_or(1..BLOCK_THREADS + 1, |n| n..n + 1)),
        Builtin::BlockId(_) => Some(0..GRID_DIMENSION),
        Builtin::GridDim(_) => Some(1..GRID_DIMENSION + 1),
        Builtin::LaneId => Some(0..LANES),
        _ => None,
    };
    let attributes: &[(&str, u64)] = match builtin {
        _ if builtin.is_query() || builtin == Builtin::SpaceOf => {
            &[("memory", NO_MEMORY), ("speculatable", 0), ("willreturn", 0)]
        }
        Builtin::Trap => &[("noreturn", 0), ("cold", 0), ("nomerge", 0)],
        Builtin::Barrier | Builtin::BarrierCount | Builtin::Warp(WarpOp::Sync) => {
            &[("convergent", 0)]
        }
        _ => &[("convergent", 0), ("memory", HIDDEN_MEMORY)],
    };
    for target in ir::calls_of(function).into_iter().chain([function]) {
        for name in ["convergent", "memory", "nosync", "nocallback", "speculatable"] {
            target.remove_attribute(AttributePlace::Function, name);
        }
    }
    for &(name, value) in attributes.iter().chain(&[("nounwind", 0)]) {
        function.add_attribute(AttributePlace::Function, context.attribute(name, value));
    }
    match range {
        Some(range) if range.len() == 1 => {
            let value = context.const_i32(range.start);
            ir::calls_of(function).into_iter().for_each(|call| call.replace_with(value));
        }
        Some(range) => {
            function.add_attribute(AttributePlace::Return, context.range_attribute(range));
            function.add_attribute(AttributePlace::Return, context.attribute("noundef", 0));
        }
        None => {}
    }
}

/// Inlines all but enough functions to break every cycle of calls. `functions` is in reverse
/// post-order, so each cycle has a call that goes backwards in it.
fn choose_inlining<'c>(module: &Module<'c>, kernel: Value<'c>, functions: &[Value<'c>]) {
    let position: FxHashMap<_, _> = functions.iter().copied().zip(0..).collect();
    let mut recursive = FxHashSet::default();
    for &caller in functions {
        recursive.extend(callees(caller).into_iter().filter(|f| position[f] <= position[&caller]));
    }
    let mut inlined_size = FxHashMap::<Value<'c>, usize>::default();
    for &function in functions.iter().rev().filter(|function| !function.is_declaration()) {
        let instructions = function.instructions();
        let cost =
            |i: &Value<'c>| i.callee().and_then(|f| inlined_size.get(&f).copied()).unwrap_or(1);
        let size = instructions.iter().map(cost).fold(0, usize::saturating_add);
        let calls = ir::calls_of(function);
        let growth = size.saturating_mul(calls.len().saturating_sub(1));
        let inline = function != kernel
            && !recursive.contains(&function)
            && !ir::is_per_thread(function)
            && growth <= INLINED_INSTRUCTIONS;
        let has_calls = instructions.iter().any(|instruction| instruction.is(Opcode::LLVMCall));
        for target in calls.into_iter().chain([function]) {
            for name in ["noinline", "alwaysinline", "optnone", "optsize", "minsize"] {
                target.remove_attribute(AttributePlace::Function, name);
            }
        }
        let mark = |name| {
            function.add_attribute(AttributePlace::Function, module.context().attribute(name, 0));
        };
        mark(if inline { "alwaysinline" } else { "noinline" });
        if has_calls {
            mark("convergent");
        }
        if inline {
            inlined_size.insert(function, size);
        }
    }
}
