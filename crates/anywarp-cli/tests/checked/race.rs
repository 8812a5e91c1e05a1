// run: --kernel k --grid 1 --block 2 -- zeros:1
#![no_std]
use anywarp_device::*;

#[kernel]
unsafe fn k(total: *mut u32) {
    unsafe { *total += 1 } // error: data race on the read // note: with this write
}
