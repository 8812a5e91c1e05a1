// run: --kernel k --grid 1 --block 4 -- zeros:3
#![no_std]
use anywarp_device::*;

#[kernel]
unsafe fn k(out: *mut u32) {
    unsafe { *out.add(thread_idx().x as usize) = 1 } // error: offset 12 of parameter `out`
}
