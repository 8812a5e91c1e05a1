//! The bugs that a checked launch finds.

use std::fmt;

use crate::{FindingKind, Location};

/// One bug, from [`Error::findings`](crate::Error::findings). It stands for all of its kind at its
/// place in the source, and describes the first. It displays as its lines of the report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding(pub(crate) anywarp_runtime::Finding);

impl Finding {
    /// What the kernel did wrong.
    pub fn kind(&self) -> FindingKind {
        self.0.kind
    }

    /// Where in the source, if that is known.
    pub fn location(&self) -> Option<Location> {
        self.0.who.location.as_ref().map(Location::new)
    }

    /// The block's index in the grid.
    pub fn block(&self) -> [u32; 3] {
        self.0.who.block
    }

    /// The thread's index in its block.
    pub fn thread(&self) -> [u32; 3] {
        self.0.who.thread
    }

    /// How often it happened in the launch.
    pub fn count(&self) -> u64 {
        self.0.count
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
