//! The built-ins that `gpu` leaves, as NVVM's intrinsics.

use anywarp_core::AddressSpace;
use anywarp_core::limits::WARP_LANES;
use anywarp_llvm::{AttributePlace, Builder, Module, Value};
use anywarp_simt::portable::{Builtin, Shuffle, WarpOp, calls_of, space_number};

use crate::target::gpu::EXIT;

const AXES: [&str; 3] = ["x", "y", "z"];

/// What portable IR promises of dynamic shared memory.
const DYNAMIC_SHARED_ALIGN: u32 = 128;

pub(super) fn lower(module: &Module<'_>) {
    for function in module.functions() {
        let builtin = Builtin::of_function(function);
        if builtin.is_none() && function.name() != EXIT {
            continue;
        }
        for call in calls_of(function) {
            let nvvm = Nvvm { module, builder: Builder::before(module.context(), call) };
            let Some(new) = nvvm.build(builtin, call) else { continue };
            if let Some(range) = function.attribute(AttributePlace::Return, "range") {
                new.add_attribute(AttributePlace::Return, range);
            }
            if call.ty().is_void() { call.erase() } else { call.replace_with(new) }
        }
    }
}

struct Nvvm<'m, 'c> {
    module: &'m Module<'c>,
    builder: Builder<'c>,
}

impl<'c> Nvvm<'_, 'c> {
    fn call(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.builder.call(self.module.intrinsic(&format!("llvm.nvvm.{name}"), &[]), arguments)
    }

    /// `None` stands for [`EXIT`].
    fn build(&self, builtin: Option<Builtin>, call: Value<'c>) -> Option<Value<'c>> {
        let (given, first_barrier) = (call.arguments(), self.module.context().const_i32(0));
        let read =
            |name, axis: usize| self.call(&format!("read.ptx.sreg.{name}.{}", AXES[axis]), &[]);
        let Some(builtin) = builtin else { return Some(self.call("exit", &[])) };
        Some(match builtin {
            Builtin::ThreadId(axis) => read("tid", axis),
            Builtin::BlockId(axis) => read("ctaid", axis),
            Builtin::BlockDim(axis) => read("ntid", axis),
            Builtin::GridDim(axis) => read("nctaid", axis),
            Builtin::LaneId => self.call("read.ptx.sreg.laneid", &[]),
            Builtin::DynamicShared => self.dynamic_shared(),
            // Not `aligned`, since the lanes of a warp may wait at different places.
            Builtin::Barrier => self.call("barrier.cta.sync.all", &[first_barrier]),
            Builtin::BarrierCount => {
                self.call("barrier.cta.red.popc.all", &[first_barrier, given[0]])
            }
            Builtin::ActiveLanes => self.call("activemask", &[]),
            Builtin::Warp(WarpOp::Sync) => self.call("bar.warp.sync", &given),
            Builtin::Warp(WarpOp::Ballot) => self.call("vote.ballot.sync", &given),
            Builtin::Warp(WarpOp::Shuffle(mode)) => self.shuffle(mode, &given),
            Builtin::Warp(WarpOp::Match) => self.call("match.any.sync.i32", &given),
            Builtin::Warp(WarpOp::Reduce(how)) => {
                let name = format!("redux.sync.{}", how.name().trim_start_matches('s'));
                self.call(&name, &[given[1], given[0]])
            }
            Builtin::SpaceOf => {
                let [shared, local] =
                    ["isspacep.shared", "isspacep.local"].map(|test| self.call(test, &given));
                space_number(&self.builder, shared, local)
            }
            _ => return None,
        })
    }

    /// In PTX, every `extern` shared variable starts there.
    fn dynamic_shared(&self) -> Value<'c> {
        const NAME: &str = "anywarp$dynamic_shared";
        self.module.global(NAME).unwrap_or_else(|| {
            let unsized_bytes = self.module.context().int(8).array(0);
            let variable = self.module.add_global(NAME, unsized_bytes, AddressSpace::Shared as u32);
            variable.set_alignment(DYNAMIC_SHARED_ALIGN);
            variable
        })
    }

    /// The last operand of `shfl` has the mask of a lane's segment in bits 8 to 12, and the bound
    /// of the source within it in bits 0 to 4.
    fn shuffle(&self, mode: Shuffle, given: &[Value<'c>]) -> Value<'c> {
        let (builder, int) = (&self.builder, |value| self.module.context().const_i32(value));
        let (name, bound) = match mode {
            Shuffle::Index => ("idx", WARP_LANES - 1),
            Shuffle::Up => ("up", 0),
            Shuffle::Down => ("down", WARP_LANES - 1),
            Shuffle::Xor => ("bfly", WARP_LANES - 1),
        };
        let segment = builder.shl(builder.sub(int(WARP_LANES), given[3]), int(8));
        let control = builder.or(segment, int(bound));
        self.call(&format!("shfl.sync.{name}.i32"), &[given[0], given[1], given[2], control])
    }
}
