//! Where a thread is in its launch, and the block's barrier.

use crate::builtins;

/// A position or a size in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

fn dim3(x: u32, y: u32, z: u32) -> Dim3 {
    Dim3 { x: x as usize, y: y as usize, z: z as usize }
}

/// The thread's position in its block.
pub fn thread_idx() -> Dim3 {
    dim3(builtins::thread_x(), builtins::thread_y(), builtins::thread_z())
}

/// The block's position in the grid.
pub fn block_idx() -> Dim3 {
    dim3(builtins::block_x(), builtins::block_y(), builtins::block_z())
}

/// The threads of a block.
pub fn block_dim() -> Dim3 {
    dim3(builtins::block_dim_x(), builtins::block_dim_y(), builtins::block_dim_z())
}

/// The blocks of the grid.
pub fn grid_dim() -> Dim3 {
    dim3(builtins::grid_dim_x(), builtins::grid_dim_y(), builtins::grid_dim_z())
}

/// The thread's position in the whole launch: `block_idx() * block_dim() + thread_idx()`.
pub fn global_idx() -> Dim3 {
    let (block, size, thread) = (block_idx(), block_dim(), thread_idx());
    Dim3 {
        x: block.x * size.x + thread.x,
        y: block.y * size.y + thread.y,
        z: block.z * size.z + thread.z,
    }
}

/// The thread's number in the whole launch: [`global_idx`] in row-major order, with x fastest.
pub fn global_id() -> usize {
    let (at, grid, block) = (global_idx(), grid_dim(), block_dim());
    (at.z * (grid.y * block.y) + at.y) * (grid.x * block.x) + at.x
}

/// How many threads the launch has.
pub fn thread_count() -> usize {
    let (grid, block) = (grid_dim(), block_dim());
    (grid.x * grid.y * grid.z) * (block.x * block.y * block.z)
}

/// Waits until every thread of the block is here or has returned. What they wrote before is then
/// visible to all of them.
pub fn sync_threads() {
    builtins::barrier();
}

/// Like [`sync_threads`], and counts the threads whose `predicate` is true.
pub fn sync_threads_count(predicate: bool) -> usize {
    builtins::barrier_count(predicate) as usize
}
