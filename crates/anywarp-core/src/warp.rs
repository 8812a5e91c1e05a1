//! The warp operations of portable IR.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reduction {
    Add,
    And,
    Or,
    Xor,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
}

impl Reduction {
    pub const ALL: [Self; 8] = {
        use Reduction::*;
        [Add, And, Or, Xor, SignedMin, SignedMax, UnsignedMin, UnsignedMax]
    };

    /// LLVM's name for the operation, which also ends the built-in's.
    pub fn name(self) -> &'static str {
        ["add", "and", "or", "xor", "smin", "smax", "umin", "umax"][self as usize]
    }

    /// The value that changes no result.
    pub fn identity(self) -> i32 {
        match self {
            Self::Add | Self::Or | Self::Xor | Self::UnsignedMax => 0,
            Self::And | Self::UnsignedMin => -1,
            Self::SignedMin => i32::MAX,
            Self::SignedMax => i32::MIN,
        }
    }
}

/// An operation whose first argument is the mask of the lanes that take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WarpOp {
    Sync,
    Ballot,
    Shuffle(Shuffle),
    Match,
    Reduce(Reduction),
}

impl WarpOp {
    /// Tells operations apart at run time.
    pub fn code(self) -> u32 {
        match self {
            Self::Sync => 0,
            Self::Ballot => 1,
            Self::Shuffle(mode) => 2 + mode as u32,
            Self::Match => 6,
            Self::Reduce(how) => 7 + how as u32,
        }
    }
}
