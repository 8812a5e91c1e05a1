//! The limits that docs/limits.md states.

pub const WARP_LANES: u32 = 32;
pub const BLOCK_THREADS: u32 = 1024;
/// Blocks along each dimension of a grid.
pub const GRID_DIMENSION: u32 = i32::MAX as u32;
/// Static and dynamic shared memory together, per block.
pub const SHARED_BYTES: u64 = 16 << 20;
/// Arrays and other addressed variables, per thread. NVIDIA's limit is the same.
pub const PRIVATE_BYTES: u64 = 512 << 10;
/// A kernel's parameters together.
pub const ARGUMENT_BYTES: u64 = 64 << 10;
/// A module's global variables together.
pub const STATE_BYTES: u64 = 16 << 30;
/// One source or header.
pub const SOURCE_BYTES: u64 = 256 << 20;
/// What one compiler process and its tools may hold in memory, unless an option says otherwise.
pub const COMPILE_BYTES: u64 = 8 << 30;
/// The tokens that macros and repeated includes may add to a source, intermediate ones included.
pub const EXPANDED_TOKENS: u64 = 50_000_000;

/// The compiler's exit status when it gives up at a limit in the middle of a job. The last line of
/// its standard error is then the message.
pub const EXCEEDED_STATUS: i32 = 71;
