//! What a checked launch reports.

use std::fmt;

use anywarp_core::Location;

/// What a kernel did wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// An access lies outside the buffer, variable or allocation that its pointer came from.
    OutOfBounds,
    /// An address is not a multiple of its type's alignment.
    Misaligned,
    /// Constant memory was written.
    ReadOnly,
    /// An allocation was accessed after `free` or `delete`.
    UseAfterFree,
    /// An allocation was freed again.
    DoubleFree,
    /// `free` or `delete` was given an address that no allocation starts at.
    InvalidFree,
    /// Shared memory was read before the block had written it.
    Uninitialised,
    /// Two threads accessed the same memory, one of them wrote, and nothing ordered them.
    Race,
    /// Only a part of a block reached a barrier.
    Barrier,
    /// A shuffle read an inactive lane, or a warp operation's mask did not match its lanes.
    Warp,
    /// A loop waits for something that no thread that must run will do.
    Deadlock,
    /// An integer was divided by zero.
    DivisionByZero,
}

/// A thread at a place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Who {
    pub location: Option<Location>,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

/// The first of all findings of one kind at one place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: FindingKind,
    pub message: String,
    pub who: Who,
    /// The other party, such as a race's earlier access, and what it did.
    pub other: Option<(Who, String)>,
    pub count: u64,
}

impl Who {
    pub(crate) fn line(&self, message: &str) -> String {
        let at = self.location.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
        let ([bx, by, bz], [tx, ty, tz]) = (self.block, self.thread);
        format!("{at}{message}, in block ({bx},{by},{bz}), thread ({tx},{ty},{tz})")
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.who.line(&format!("error: {}", self.message)))?;
        if self.count > 1 {
            write!(f, " (first of {})", self.count)?;
        }
        self.other
            .iter()
            .try_for_each(|(who, what)| write!(f, "\n{}", who.line(&format!("note: {what}"))))
    }
}
