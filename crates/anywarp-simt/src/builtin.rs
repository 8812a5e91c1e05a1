//! The built-ins of portable IR, and those that pass between the stages of this crate.

use anywarp_core::AddressSpace;
pub use anywarp_core::{Reduction, Shuffle, WarpOp};
use anywarp_llvm::{Builder, Module, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    ThreadId(usize),
    BlockId(usize),
    BlockDim(usize),
    GridDim(usize),
    Dimensions,
    LaneId,
    DynamicShared,
    DynamicSharedSize,
    State,
    SpaceOf,
    Trap,
    Barrier,
    BarrierCount,
    ActiveLanes,
    Warp(WarpOp),

    /// `i32 ()`: the thread's position in its block.
    LinearThreadId,
    /// `ptr ()`: the block's static shared memory.
    StaticShared,
    /// `ptr ()`: the private memory of the warp's lanes.
    Private,
    /// `ptr ()`: the `stack_limit` of `cpu_abi`.
    StackLimit,
    /// `ptr ()`: what a function that is called for one thread needs to know about the block.
    CallContext,
    /// `void (i32 site)`: records a fault and ends the block.
    Fault,
    /// `void ()`: ends the block if any block has recorded a fault.
    StopOnFault,
    /// `void ()`: lets the block's other threads run.
    Yield,
    /// `void (i32 operation, i32 mask, i32 value)`: waits for the other lanes of a warp operation.
    Meet,
    /// `i1 ()`: whether the lane runs this region.
    IsLive,
    /// `void (T)`: keeps a value for a later region.
    Save(usize),
    /// `T ()`: gets it back.
    Restore(usize),
    /// `void (i32 region)`: says where the lane goes on.
    Suspend,
}

/// The call-site attribute of a warp operation that follows a [`Builtin::Meet`].
pub const AFTER_MEETING: &str = "anywarp-after-meeting";

const PREFIX: &str = "anywarp.";
const DIMENSIONS: [&str; 3] = ["x", "y", "z"];
const NAMES: [(&str, Builtin); 28] = [
    ("dimensions", Builtin::Dimensions),
    ("lane.id", Builtin::LaneId),
    ("shared.dynamic", Builtin::DynamicShared),
    ("shared.dynamic.size", Builtin::DynamicSharedSize),
    ("state", Builtin::State),
    ("space.of", Builtin::SpaceOf),
    ("trap", Builtin::Trap),
    ("barrier", Builtin::Barrier),
    ("barrier.count", Builtin::BarrierCount),
    ("warp.active", Builtin::ActiveLanes),
    ("warp.sync", Builtin::Warp(WarpOp::Sync)),
    ("warp.ballot", Builtin::Warp(WarpOp::Ballot)),
    ("warp.shuffle.idx", Builtin::Warp(WarpOp::Shuffle(Shuffle::Index))),
    ("warp.shuffle.up", Builtin::Warp(WarpOp::Shuffle(Shuffle::Up))),
    ("warp.shuffle.down", Builtin::Warp(WarpOp::Shuffle(Shuffle::Down))),
    ("warp.shuffle.xor", Builtin::Warp(WarpOp::Shuffle(Shuffle::Xor))),
    ("warp.match", Builtin::Warp(WarpOp::Match)),
    ("simt.stack_limit", Builtin::StackLimit),
    ("simt.thread", Builtin::LinearThreadId),
    ("simt.shared", Builtin::StaticShared),
    ("simt.private", Builtin::Private),
    ("simt.context", Builtin::CallContext),
    ("simt.fault", Builtin::Fault),
    ("simt.stop_on_fault", Builtin::StopOnFault),
    ("simt.yield", Builtin::Yield),
    ("simt.meet", Builtin::Meet),
    ("simt.live", Builtin::IsLive),
    ("simt.suspend", Builtin::Suspend),
];

/// The result of [`Builtin::SpaceOf`]. `is_private` counts only where `is_shared` is false.
pub fn space_number<'c>(
    builder: &Builder<'c>,
    is_shared: Value<'c>,
    is_private: Value<'c>,
) -> Value<'c> {
    let [shared, private, global] =
        [AddressSpace::Shared, AddressSpace::Generic, AddressSpace::Global]
            .map(|space| builder.context().const_i32(space as u32));
    builder.select(is_shared, shared, builder.select(is_private, private, global))
}

impl Builtin {
    pub fn of_function(function: Value<'_>) -> Option<Self> {
        let name = function.is_declaration().then(|| function.name())?;
        let name = name.strip_prefix(PREFIX)?;
        if let Some(&(_, builtin)) = NAMES.iter().find(|(known, _)| *known == name) {
            return Some(builtin);
        }
        let (family, last) = name.rsplit_once('.')?;
        let dimension = DIMENSIONS.iter().position(|&known| known == last);
        match family {
            "thread.id" => dimension.map(Self::ThreadId),
            "block.id" => dimension.map(Self::BlockId),
            "block.dim" => dimension.map(Self::BlockDim),
            "grid.dim" => dimension.map(Self::GridDim),
            "warp.reduce" => {
                let how = Reduction::ALL.into_iter().find(|how| how.name() == last)?;
                Some(Self::Warp(WarpOp::Reduce(how)))
            }
            "simt.save" => last.parse().ok().map(Self::Save),
            "simt.restore" => last.parse().ok().map(Self::Restore),
            _ => None,
        }
    }

    pub fn called_by(instruction: Value<'_>) -> Option<Self> {
        Self::of_function(instruction.callee()?)
    }

    fn name(self) -> String {
        match self {
            Self::ThreadId(d) => format!("{PREFIX}thread.id.{}", DIMENSIONS[d]),
            Self::BlockId(d) => format!("{PREFIX}block.id.{}", DIMENSIONS[d]),
            Self::BlockDim(d) => format!("{PREFIX}block.dim.{}", DIMENSIONS[d]),
            Self::GridDim(d) => format!("{PREFIX}grid.dim.{}", DIMENSIONS[d]),
            Self::Warp(WarpOp::Reduce(how)) => format!("{PREFIX}warp.reduce.{}", how.name()),
            Self::Save(slot) => format!("{PREFIX}simt.save.{slot}"),
            Self::Restore(slot) => format!("{PREFIX}simt.restore.{slot}"),
            _ => {
                let names = NAMES.iter().filter(|&&(_, builtin)| builtin == self);
                names.map(|(name, _)| format!("{PREFIX}{name}")).collect()
            }
        }
    }

    pub fn call<'c>(
        self,
        module: &Module<'c>,
        builder: &Builder<'c>,
        result: Type<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        builder.call(module.declare(&self.name(), result.function(&types)), arguments)
    }

    /// Whether it only reads something that is fixed for the life of a thread.
    pub fn is_query(self) -> bool {
        use Builtin::*;
        matches!(
            self,
            ThreadId(_)
                | BlockId(_)
                | BlockDim(_)
                | GridDim(_)
                | Dimensions
                | LaneId
                | DynamicShared
                | DynamicSharedSize
                | State
                | LinearThreadId
                | StaticShared
                | Private
                | StackLimit
                | CallContext
        )
    }

    /// Whether a region ends at it.
    pub fn is_pause(self) -> bool {
        matches!(self, Self::Barrier | Self::Yield | Self::Meet)
    }

    /// Whether a thread may wait in it for others.
    pub fn synchronises(self) -> bool {
        matches!(self, Self::Barrier | Self::BarrierCount | Self::Warp(_))
    }
}
