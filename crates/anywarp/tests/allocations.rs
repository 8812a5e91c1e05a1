//! A launch whose code is in memory allocates nothing. This program's allocator counts.

#![cfg(test)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use anywarp::{Argument, Device, Launch, Options, Source, VariantState, constant};

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(address, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_memory_hit_allocates_nothing() {
    let source = "
        __global__ void add(int n, int rounds, const int *table, int *out) {
            if (!__builtin_constant_p(rounds))
                for (int i = 0; i < rounds; i++) out[1] = out[1] * out[1] + i;
            out[0] = n + table[0];
        }";
    let cache = tempfile::tempdir().unwrap();
    let options = Options::new().cache_directory(cache.path()).specialize(true);
    let device = Device::open_with("cpu", &options).unwrap();
    let add = device.load(Source::cuda(source)).unwrap().kernel("add").unwrap();
    let (table, out) = (device.upload(&[1; 100]).unwrap(), device.zeros::<i32>(2).unwrap());
    let allocations = |n: Argument, rounds: i32, table: Argument, launches: u32| {
        let before = ALLOCATIONS.get();
        for _ in 0..launches {
            // SAFETY: the kernel stays inside both buffers.
            unsafe { add.launch(Launch::new(1, 1), (n, rounds, table, &out)) }.unwrap();
        }
        ALLOCATIONS.get() - before
    };
    let (plain, folded) = (Argument::from(&table), constant(&table));
    for (n, table) in [(1.into(), plain), (constant(2), plain), (constant(2), folded)] {
        assert!(allocations(n, 0, table, 1) > 0, "the first launch loads code");
        assert_eq!(allocations(n, 0, table, 500), 0);
    }

    while !add.variants().unwrap().iter().any(|variant| variant.state == VariantState::Kept) {
        allocations(1.into(), 100_000, plain, 10);
    }
    assert_eq!(allocations(1.into(), 100_000, plain, 100_000), 0);
}
