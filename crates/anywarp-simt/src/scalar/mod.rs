//! The passes that run while a kernel is still written for one thread.

pub mod calls;
pub mod checks;
pub mod loop_barriers;
pub mod memory_intrinsics;
pub mod neighbours;
mod overlap;
pub mod overlay;
pub mod pauses;
pub mod private;
pub mod regions;
pub mod row_walks;
pub mod shared;
pub mod simplify;
pub mod spaces;
pub mod validate;
pub mod waiting;
mod wrapping;
