//! What a rewrite of addresses and atomics must carry over.

use crate::{Ordering, Value};

impl Value<'_> {
    /// Of a `getelementptr`.
    pub fn stays_in_bounds(self) -> bool {
        llvm!(LLVMIsInBounds(self.0)) != 0
    }

    /// Of a `getelementptr` instruction.
    pub fn promise_in_bounds(self) {
        llvm!(LLVMSetIsInBounds(self.0, 1));
    }

    /// Of a `cmpxchg`: on success, and on failure.
    pub fn exchange_orderings(self) -> [Ordering; 2] {
        [llvm!(LLVMGetCmpXchgSuccessOrdering(self.0)), llvm!(LLVMGetCmpXchgFailureOrdering(self.0))]
    }
}
