//! Tells a kernel's author which parts of it do not run a warp at a time.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anywarp_core::{Location, Remark};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slowness {
    Gather,
    Scatter,
    GatherUnlessRegular,
    ScatterUnlessRegular,
    Atomic,
    Call,
    Operation,
    Loop,
    Side,
    Scheduler,
}

impl Slowness {
    /// The kind and the message.
    fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Gather => ("gather", "this load is a gather: each lane reads by itself"),
            Self::Scatter => ("scatter", "this store is a scatter: each lane writes by itself"),
            Self::GatherUnlessRegular => {
                ("gather", "this load is a gather in the warps whose addresses are not in a row")
            }
            Self::ScatterUnlessRegular => {
                ("scatter", "this store is a scatter in the warps whose addresses are not in a row")
            }
            Self::Atomic => ("atomic", "this atomic operation is done once for each lane"),
            Self::Call => ("call", "this call stays scalar, and is made once for each lane"),
            Self::Operation => ("operation", "this operation has no vector form, and stays scalar"),
            Self::Loop => ("loop", "this loop mostly gathers, so it runs one lane after another"),
            Self::Side => {
                ("branch", "this branch mostly scatters, so it runs one lane after another")
            }
            Self::Scheduler => {
                ("scheduler", "lanes may wait at different places, so each is scheduled by itself")
            }
        }
    }
}

/// Code that is inlined, unrolled or written twice is reported once.
#[derive(Default)]
pub struct Remarks(RefCell<BTreeSet<(Option<Place>, Slowness)>>);

/// File, line and column.
type Place = (String, u32, u32);

impl Remarks {
    pub fn add(&self, location: Option<Location>, slowness: Slowness) {
        self.0.borrow_mut().insert((location.map(|it| (it.file, it.line, it.column)), slowness));
    }

    /// In the order of the source.
    pub fn into_list(self) -> Vec<Remark> {
        let remark = |(place, slowness): (Option<Place>, Slowness)| {
            let (kind, message) = slowness.describe();
            let location = place.map(|(file, line, column)| Location { file, line, column });
            Remark { location, kind: kind.into(), message: message.into() }
        };
        self.0.into_inner().into_iter().map(remark).collect()
    }
}
