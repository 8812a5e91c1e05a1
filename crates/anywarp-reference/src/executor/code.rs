//! The decoded form of a kernel: scalar operations on registers, with no LLVM objects left.
//!
//! A register holds one integer, float or pointer, zero-extended to 128 bits. A vector or aggregate
//! is a list of registers.

use super::Fault;
use super::arithmetic::Rule;

pub type Register = u32;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(Register),
    /// An index into the function's `constants`.
    Constant(u32),
}

pub struct Code {
    /// The kernel comes first.
    pub functions: Vec<Function>,
    /// Variable `i` is at [`super::memory::variable_address`]`(i)`.
    pub variables: Vec<Variable>,
}

impl Code {
    pub fn kernel(&self) -> &Function {
        &self.functions[0]
    }
}

pub enum Variable {
    Shared { size: usize },
    Constant(Vec<u8>),
}

#[derive(Default)]
pub struct Function {
    /// One per scalar; they arrive in the first registers.
    pub parameters: Vec<Parameter>,
    pub register_count: u32,
    pub constants: Vec<u128>,
    pub operations: Vec<Operation>,
    /// The source line of each operation, or 0.
    pub lines: Vec<u32>,
    /// The first operation of each basic block. The entry block's is 0.
    pub block_starts: Vec<usize>,
}

pub struct Parameter {
    pub bits: u32,
    /// The size of the private copy that a `byval` pointer's callee gets.
    pub by_value_bytes: Option<u64>,
}

/// A jump, with the assignments to its target's phis. They happen all at once.
pub struct Edge {
    pub block: usize,
    pub moves: Box<[(Register, Operand)]>,
}

/// The scalar at `pointer + offset`. The `pointer` itself must be a multiple of `align`.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Operand,
    pub offset: u32,
    pub bits: u32,
    pub align: u32,
}

pub enum Operation {
    /// Applies `rule` to inputs of width `bits`, and keeps `result_bits` of its result.
    Compute {
        to: Register,
        rule: Rule,
        inputs: [Operand; 3],
        bits: u32,
        result_bits: u32,
    },
    Allocate {
        to: Register,
        bytes: Operand,
    },
    Load {
        to: Register,
        place: Place,
    },
    Store {
        value: Operand,
        place: Place,
    },
    /// Stores `rule(old, inputs[0], inputs[1])` and gives `old`, in one step.
    Atomic {
        to: Register,
        place: Place,
        rule: Rule,
        inputs: [Operand; 2],
    },
    Copy {
        to: Operand,
        from: Operand,
        bytes: Operand,
    },
    Fill {
        to: Operand,
        byte: Operand,
        bytes: Operand,
    },
    Query {
        to: Register,
        query: Query,
    },
    /// Suspends the thread until the meeting completes.
    Meet {
        to: Register,
        meeting: Meeting,
        arguments: [Operand; 4],
    },
    /// The results arrive in consecutive registers from `to`.
    Call {
        to: Register,
        function: usize,
        arguments: Box<[Operand]>,
    },
    Return(Box<[Operand]>),
    Switch {
        value: Operand,
        cases: Box<[(u128, Edge)]>,
        default: Edge,
    },
    StopIf {
        condition: Operand,
        fault: Box<Fault>,
    },
}

/// A fact about the launch or the thread. A payload is a dimension, 0 to 2.
#[derive(Clone, Copy)]
pub enum Query {
    ThreadId(usize),
    BlockId(usize),
    BlockDim(usize),
    GridDim(usize),
    Dimensions,
    GlobalOffset,
    Lane,
    ActiveLanes,
    DynamicSharedBytes,
}

/// An operation that waits for other threads. Its arguments are the built-in's, padded with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    Barrier,
    WarpSync,
    Ballot,
    Shuffle(ShuffleMode),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShuffleMode {
    Index,
    Up,
    Down,
    Xor,
}
