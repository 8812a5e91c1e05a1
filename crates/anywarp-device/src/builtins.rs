//! The built-ins of portable IR, and the `anywarp.rust.*` placeholders that the compiler replaces.
//!
//! A kernel crate may use any release of this crate, so these names and types are permanent.

#![allow(missing_docs)]

macro_rules! builtins {
    ($($symbol:literal fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        #[cfg(anywarp)]
        unsafe extern "C" {
            $(
                #[link_name = concat!("anywarp.", $symbol)]
                pub safe fn $name($($argument: $ty),*) $(-> $result)?;
            )*
        }
        $(
            #[cfg(not(anywarp))]
            pub fn $name($(_: $ty),*) $(-> $result)? {
                outside_a_launch()
            }
        )*
    };
}

#[cfg(not(anywarp))]
#[allow(clippy::panic, reason = "no answer would be right")]
fn outside_a_launch() -> ! {
    panic!("threads, warps and shared memory exist only in a kernel that anywarp launches")
}

builtins! {
    "thread.id.x" fn thread_x() -> u32;
    "thread.id.y" fn thread_y() -> u32;
    "thread.id.z" fn thread_z() -> u32;
    "block.id.x" fn block_x() -> u32;
    "block.id.y" fn block_y() -> u32;
    "block.id.z" fn block_z() -> u32;
    "block.dim.x" fn block_dim_x() -> u32;
    "block.dim.y" fn block_dim_y() -> u32;
    "block.dim.z" fn block_dim_z() -> u32;
    "grid.dim.x" fn grid_dim_x() -> u32;
    "grid.dim.y" fn grid_dim_y() -> u32;
    "grid.dim.z" fn grid_dim_z() -> u32;
    "lane.id" fn lane_id() -> u32;
    "barrier" fn barrier();
    "barrier.count" fn barrier_count(predicate: bool) -> u32;
    "warp.active" fn active() -> u32;
    "warp.sync" fn sync(mask: u32);
    "warp.ballot" fn ballot(mask: u32, predicate: bool) -> u32;
    "warp.match" fn matching(mask: u32, value: u32) -> u32;
    "warp.reduce.add" fn sum(mask: u32, value: u32) -> u32;
    "warp.reduce.umin" fn minimum(mask: u32, value: u32) -> u32;
    "warp.reduce.umax" fn maximum(mask: u32, value: u32) -> u32;
    "warp.shuffle.idx" fn shuffle(mask: u32, value: u32, lane: u32, width: u32) -> u32;
    "warp.shuffle.up" fn shuffle_up(mask: u32, value: u32, delta: u32, width: u32) -> u32;
    "warp.shuffle.down" fn shuffle_down(mask: u32, value: u32, delta: u32, width: u32) -> u32;
    "warp.shuffle.xor" fn shuffle_xor(mask: u32, value: u32, bits: u32, width: u32) -> u32;
    "shared.dynamic.size" fn dynamic_shared_bytes() -> u32;
    "rust.shared.dynamic" fn dynamic_shared() -> *mut u8;
    // Each call is a variable of its own, so both arguments must be constants.
    "rust.shared.static" fn static_shared(bytes: usize, align: usize) -> *mut u8;
}
