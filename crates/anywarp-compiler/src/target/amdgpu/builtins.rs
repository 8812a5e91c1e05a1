//! Indices, shared memory, barriers and the end of a thread.

use anywarp_core::{AddressSpace, AmdTarget};
use anywarp_llvm::{AtomicOp, AttributePlace, Builder, Module, Ordering, Value};
use anywarp_simt::portable::{Builtin, calls_of, space_number};

use super::warps::Wave;
use crate::target::gpu::EXIT;

const AXES: [&str; 3] = ["x", "y", "z"];
const DYNAMIC_SHARED: &str = "anywarp.shared.memory";
const DYNAMIC_SHARED_ALIGN: u32 = 128;

/// Offsets in the implicit arguments of code object version 5.
const BLOCK_COUNTS: i64 = 0;
const GROUP_SIZES: i64 = 12;

/// Builds calls of `llvm.amdgcn.*`.
pub(super) struct Intrinsics<'m, 'c> {
    pub module: &'m Module<'c>,
    pub builder: Builder<'c>,
}

impl<'c> Intrinsics<'_, 'c> {
    pub fn call(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.builder.call(self.module.intrinsic(&format!("llvm.amdgcn.{name}"), &[]), arguments)
    }

    /// A barrier of the hardware orders no memory by itself.
    pub fn barrier(&self, name: &str, scope: &str) -> Value<'c> {
        let scope = self.module.context().sync_scope(scope);
        self.builder.fence(Ordering::LLVMAtomicOrderingRelease, scope);
        let barrier = self.call(name, &[]);
        self.builder.fence(Ordering::LLVMAtomicOrderingAcquire, scope);
        barrier
    }

    /// One of the three numbers of `bytes` bytes each that start at `offset`.
    fn implicit_argument(&self, offset: i64, bytes: u32, axis: usize) -> Value<'c> {
        let (context, builder) = (self.module.context(), &self.builder);
        let offset = offset + i64::from(bytes) * axis as i64;
        let address = builder.add_constant_bytes(self.call("implicitarg.ptr", &[]), offset);
        let value = builder.load_aligned(context.int(8 * bytes), address, bytes);
        value.mark("invariant.load");
        builder.resize(value, context.int(32))
    }
}

fn calls<'c>(module: &Module<'c>, builtin: Builtin) -> Vec<Value<'c>> {
    let is_it = |&function: &Value<'_>| Builtin::of_function(function) == Some(builtin);
    module.functions().into_iter().filter(is_it).flat_map(calls_of).collect()
}

/// Counts in a shared word that nothing needs to clear, by reading it before and after.
pub(super) fn lower_barrier_counts(module: &Module<'_>) {
    let (context, counts) = (module.context(), calls(module, Builtin::BarrierCount));
    if counts.is_empty() {
        return;
    }
    let counter = module.add_global("barrier.count", context.int(32), AddressSpace::Shared as u32);
    counter.set_initialiser(context.int(32).undef());
    counter.internalise();
    for call in counts {
        let builder = Builder::before(context, call);
        let barrier = || Builtin::Barrier.call(module, &builder, context.void(), &[]);
        let before = builder.load(call.ty(), counter);
        barrier();
        let (vote, add) =
            (builder.resize(call.operand(0), call.ty()), AtomicOp::LLVMAtomicRMWBinOpAdd);
        let sum = builder.atomic_rmw(add, counter, vote, Ordering::LLVMAtomicOrderingMonotonic);
        sum.set_sync_scope(context.sync_scope("block"));
        barrier();
        call.replace_with(builder.sub(builder.load(call.ty(), counter), before));
    }
}

/// Where dynamic shared memory starts, if the kernel uses it.
pub(super) fn pad_shared(module: &Module<'_>, static_bytes: u64) -> u64 {
    let align =
        if calls(module, Builtin::DynamicShared).is_empty() { 1 } else { DYNAMIC_SHARED_ALIGN };
    static_bytes.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX)
}

pub(super) fn lower(module: &Module<'_>, target: AmdTarget) {
    let before = |call| Intrinsics { module, builder: Builder::before(module.context(), call) };
    for function in module.functions() {
        let Some(builtin) = Builtin::of_function(function) else { continue };
        for call in calls_of(function) {
            let Some(result) = translate(&before(call), builtin, call, target) else { continue };
            if call.ty().is_void() { call.erase() } else { call.replace_with(result) }
        }
    }
    // This ends the whole wave, which is allowed because the launch has failed.
    for call in module.function(EXIT).map(calls_of).unwrap_or_default() {
        before(call).call("endpgm", &[]);
        call.erase();
    }
}

fn translate<'c>(
    amd: &Intrinsics<'_, 'c>,
    builtin: Builtin,
    call: Value<'c>,
    target: AmdTarget,
) -> Option<Value<'c>> {
    let wave = Wave { amd, target };
    let index = |name: &str, axis: usize| {
        let index = amd.call(&format!("{name}.id.{}", AXES[axis]), &[]);
        let range = |holder: Value<'c>| holder.attribute(AttributePlace::Return, "range");
        if let Some(range) = range(call).or_else(|| range(call.called_value())) {
            index.add_attribute(AttributePlace::Return, range);
        }
        index
    };
    Some(match builtin {
        Builtin::ThreadId(axis) => index("workitem", axis),
        Builtin::BlockId(axis) => index("workgroup", axis),
        Builtin::BlockDim(axis) => amd.implicit_argument(GROUP_SIZES, 2, axis),
        Builtin::GridDim(axis) => amd.implicit_argument(BLOCK_COUNTS, 4, axis),
        Builtin::DynamicShared => dynamic_shared(amd.module),
        Builtin::Barrier => amd.barrier("s.barrier", "workgroup"),
        Builtin::LaneId => wave.lane_in_warp(),
        Builtin::ActiveLanes => wave.ballot(amd.module.context().const_bool(true)),
        Builtin::SpaceOf => {
            let [shared, private] =
                ["is.shared", "is.private"].map(|test| amd.call(test, &call.arguments()));
            space_number(&amd.builder, shared, private)
        }
        Builtin::Warp(operation) => wave.operate(operation, &call.arguments())?,
        _ => return None,
    })
}

/// LLVM places an external array of no size after the static variables.
fn dynamic_shared<'c>(module: &Module<'c>) -> Value<'c> {
    module.global(DYNAMIC_SHARED).unwrap_or_else(|| {
        let empty = module.context().int(8).array(0);
        let variable = module.add_global(DYNAMIC_SHARED, empty, AddressSpace::Shared as u32);
        variable.set_alignment(DYNAMIC_SHARED_ALIGN);
        variable
    })
}
