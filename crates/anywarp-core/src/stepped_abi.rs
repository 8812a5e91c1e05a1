//! How the runtime calls a *stepped* CPU image: one that is checked, or is for a debugger.
//!
//! Such an image is scalar code for one thread, which calls a [`Hook`] wherever it needs other
//! threads or is watched. It is loaded as [`cpu_abi`](crate::cpu_abi) says, but also writes itself:
//! it holds the [`Place`] and the shared memory of the one block that runs. No bundle holds one, so
//! all this may change in any release.

use std::ffi::c_void;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Location, WarpOp};

/// Runs the thread that the [`Place`] names.
pub type Entry = unsafe extern "C" fn(arguments: *const u8);

/// Follows the name of an entry, to give that of its `extern "C" fn() -> *const Directory`.
pub const DIRECTORY_SUFFIX: &str = ".directory";

/// How many sites a kernel may have.
pub const MOST_SITES: usize = 1 << 20;

#[repr(C)]
pub struct Directory {
    pub place: *mut Place,
    /// [`Description::to_bytes`].
    pub description: *const u8,
    pub description_bytes: usize,
    /// For each of the description's variables, its address in the image or null.
    pub addresses: *const *mut u8,
}

/// What the running thread knows of itself. The host writes it, and a debugger shows the first four
/// fields under CUDA's names.
#[repr(C)]
pub struct Place {
    pub thread: [u32; 3],
    pub block: [u32; 3],
    pub block_dim: [u32; 3],
    pub grid: [u32; 3],
    pub lane: u32,
    pub dimensions: u32,
    pub dynamic_shared_bytes: u32,
    /// The result of the barrier at which the thread is resumed.
    pub answer: u32,
    pub state: *mut u8,
    /// Null to start the thread, or its [frame](Hook::Frame) to resume it.
    pub frame: *mut u8,
    /// The first argument of every hook.
    pub run: *const c_void,
}

/// A function of the host. Its arguments are [`Place::run`], the index of a [`Site`], and those
/// listed here. An `origin` says where a pointer came from: see [`Origin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// `ptr (i64 origin, ptr address, i64 value)`: gives the address to use, which for a bad access
    /// is harmless memory.
    Access,
    /// `i64 (i64 origin, ptr address, i64 bytes)`: the same for a copy or fill. Gives the length to use.
    Range,
    /// `void (i64 origin, ptr pointer, ptr address)`: the pointer is about to be stored there.
    Remember,
    /// `i64 (ptr pointer, ptr address)`: the origin of a pointer that was loaded from there.
    Recall,
    /// `void (ptr start, i64 bytes, i32 parameter)`: a private variable begins. It is the thread's copy
    /// of that parameter, unless that is -1.
    Private,
    /// `void (i32 count)`: the latest private variables end.
    Leave,
    /// `ptr (i64 bytes, i64 align)`
    Allocate,
    /// `void (ptr address)`
    Free,
    /// `void (i32 is_zero)`: an integer division follows.
    Divide,
    /// `void ()`
    Fence,
    /// `void ()`: a `return` statement of the kernel or of a procedure.
    Return,
    /// `i32 (i32 vote)`: gives the sum of the votes.
    Barrier,
    /// `void (i32 vote)`: the same, but the entry returns, and is to be called again after the barrier.
    Arrive,
    /// `ptr (i64 bytes, i64 align)`: gives the thread's memory for what must outlast an
    /// [`Arrive`](Self::Arrive). All threads ask for the same amount, as they start.
    Frame,
    /// `i32 (i32 mask, i32 value, i32 n, i32 width)`
    Warp,
    /// `void (i64 doubt)`: the [`Doubt`] of the value that the thread is about to shuffle.
    Give,
    /// `i64 ()`: the doubt of the value that its latest shuffle gave it.
    Take,
    /// `void (i64 doubt)`: here a value matters.
    Use,
    /// `i32 ()`: waits until no lane of the warp can come to an earlier site, or to this one. Gives
    /// the lanes that are here.
    Rejoin,
    /// `void ()`: lets the block's other threads run.
    Yield,
    /// `void ()`: in a loop, or before a call that stays a call. Ends the thread if the launch is over.
    Pass,
    /// `void (i32 fault)`: a function begins, which has this fault if the stack is used up.
    Enter,
    /// `void (i32 fault)`: never returns. A fault counts as [`cpu_abi::Fault::site`](crate::cpu_abi::Fault) does.
    Trap,
    /// `i32 (ptr address)`: `anywarp.space.of`.
    Space,
}

impl Hook {
    pub const PREFIX: &str = "anywarp.step.";
    pub const ALL: [Self; 24] = {
        use Hook::*;
        [
            Access, Range, Remember, Recall, Private, Leave, Allocate, Free, Divide, Fence, Return,
            Barrier, Arrive, Frame, Warp, Give, Take, Use, Rejoin, Yield, Pass, Enter, Trap, Space,
        ]
    };

    pub fn symbol(self) -> String {
        format!("{}{self:?}", Self::PREFIX)
    }
}

/// Goes along with a value that comes of a shuffle. It is 0 unless an inactive lane was read for it,
/// and then means something only to the host. A value that comes of several has the greatest.
pub type Doubt = u64;

/// Where a pointer came from, before any arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The index of one of the description's variables.
    Variable(u32),
    /// Whatever lies at this address.
    Address(u64),
}

impl Origin {
    const VARIABLES: u64 = 0xa5a5_a5a5 << 32;

    pub fn to_bits(self) -> u64 {
        match self {
            Self::Variable(index) => Self::VARIABLES | u64::from(index),
            Self::Address(address) => address,
        }
    }

    #[inline]
    pub fn from_bits(bits: u64) -> Self {
        match bits >> 32 << 32 {
            Self::VARIABLES => Self::Variable(bits as u32),
            _ => Self::Address(bits),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Description {
    pub is_checked: bool,
    pub has_debug_info: bool,
    /// The kernel's own come first, in the order in which a warp in lockstep would pass them.
    pub sites: Vec<Site>,
    /// The first are the parameters, in order.
    pub variables: Vec<Variable>,
    /// Whether the kernel writes through pointers whose origin only a run can tell.
    pub writes_anywhere: bool,
    /// Whether a run can be undone by restoring the memory that it wrote.
    pub is_repeatable: bool,
    pub excused: Excused,
    /// Whether any hook that it calls may let another thread run, and then return.
    pub waits_in_hooks: bool,
    /// The most stack that a thread needs, unless it recurses or calls the application.
    pub stack_bytes: Option<u64>,
}

/// When a thread that has ended counts as being at every barrier.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum Excused {
    /// As in OpenCL C.
    Never,
    /// If it has called [`Hook::Return`] since its last barrier. Otherwise it went round the barrier.
    AfterReturn,
    /// The source's `return` statements are not known.
    #[default]
    Always,
}

impl Description {
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        postcard::to_stdvec(self).ok()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub home: Home,
    /// Whether the kernel writes through a pointer that is known to come from it.
    pub is_written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Home {
    /// A parameter that is no pointer.
    Nowhere,
    /// The address lies at this offset among the arguments.
    Buffer {
        argument: u64,
    },
    /// The same for an offset into dynamic shared memory.
    Local {
        argument: u64,
    },
    DynamicShared,
    Shared {
        bytes: u64,
    },
    Constant {
        bytes: u64,
    },
    State {
        offset: u64,
        bytes: u64,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// `None` in our own libraries' functions that stay calls.
    pub location: Option<Location>,
    pub kind: SiteKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SiteKind {
    Access(Access),
    Barrier {
        /// The sites that come after it, and that a thread can reach without waiting at it.
        beyond: Vec<Range<u32>>,
        /// Sites that only locate the inlined calls around it, the innermost first.
        calls: Range<u32>,
    },
    Warp(WarpOp),
    Fence(Scope),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    Block,
    Device,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Access {
    pub effect: Effect,
    pub strength: Strength,
    /// 0 for [`Hook::Range`].
    pub bytes: u64,
    pub align: u32,
    /// Whether it is a store whose hook gets the value.
    pub has_value: bool,
    /// Whether it may include padding, as a copy of a struct does.
    pub is_bulk: bool,
    /// Whether it is a read whose value is only carried along, as padding is.
    pub may_be_unset: bool,
    /// Whether it is atomic or volatile, and the thread learns what it read.
    pub observes: bool,
    /// Whether it is a read that a loop waits on.
    pub polls: bool,
    /// Whether it is atomic or volatile, and does not commute with others like it.
    pub depends_on_order: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    Read,
    Write,
    /// An atomic read-modify-write.
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strength {
    Plain,
    Volatile,
    Atomic(Scope),
}
