//! The pool and the launch ABI, with Rust closures in place of compiled kernels.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::*;
use crate::Shape;
use crate::cpu::architecture::replace_float_modes;

/// What one block of a launch sees.
struct Block<'a> {
    index: u64,
    launch: &'a cpu_abi::Launch,
    arena: *mut u8,
    stack_limit: *const u8,
}

type Body<'a> = &'a (dyn Fn(Block<'_>) + Sync);

unsafe extern "C" fn entry(
    launch: *const cpu_abi::Launch,
    arena: *mut u8,
    stack_limit: *const u8,
    first: u64,
    count: u64,
) {
    // SAFETY: the executor passes a live record, whose one argument `run` made a `&Body`.
    let (launch, body) = unsafe { (&*launch, **(*launch).arguments.cast::<*const Body>()) };
    (first..first + count).for_each(|index| body(Block { index, launch, arena, stack_limit }));
}

fn executor(threads: usize) -> Executor {
    Executor::new(threads.try_into().unwrap(), None).unwrap()
}

fn run(executor: &Executor, grid: [u32; 3], arena_bytes: u64, body: Body) -> cpu_abi::Fault {
    let call = Call {
        shape: Shape { grid, block: [1; 3], dimensions: 3 },
        dynamic_shared_bytes: 100,
        arguments: &(&raw const body).expose_provenance().to_ne_bytes(),
        state: None,
        uses_runtime: false,
    };
    // SAFETY: `entry` follows the ABI, and `body` outlives the launch.
    unsafe { executor.run(Code { entry, arena_bytes }, &call) }.unwrap()
}

fn wait_until(done: impl Fn() -> bool) {
    while !done() {
        std::thread::yield_now();
    }
}

fn assert_each_block_runs_once(executor: &Executor, grid: [u32; 3]) {
    let counts: Vec<_> = (0..grid.iter().product()).map(|_| AtomicU32::new(0)).collect();
    run(executor, grid, 0, &|block| _ = counts[block.index as usize].fetch_add(1, SeqCst));
    assert!(counts.iter().all(|count| count.load(SeqCst) == 1), "grid {grid:?}");
}

#[test]
fn every_block_runs_once() {
    for threads in [1, 2, 5] {
        let executor = executor(threads);
        for blocks in (1..200).chain([50_000]) {
            assert_each_block_runs_once(&executor, [blocks, 1, 1]);
        }
        assert_each_block_runs_once(&executor, [7, 5, 3]);
    }
}

#[test]
fn launches_from_several_threads_do_not_mix() {
    let executor = executor(3);
    std::thread::scope(|scope| {
        for launcher in 1..=4 {
            let executor = &executor;
            scope.spawn(move || {
                (1..100)
                    .for_each(|blocks| assert_each_block_runs_once(executor, [blocks, launcher, 1]))
            });
        }
    });
}

#[test]
fn one_block_runs_on_the_caller_and_starts_no_thread() {
    let executor = executor(4);
    let ran_on = Mutex::new(None);
    run(&executor, [1; 3], 0, &|_| *ran_on.lock().unwrap() = Some(std::thread::current().id()));
    assert_eq!(ran_on.into_inner().unwrap(), Some(std::thread::current().id()));
    assert_eq!(executor.resources.lock().unwrap().workspaces.len(), 1);
}

#[test]
fn a_block_may_wait_for_the_one_before() {
    for threads in [1, 2, 4] {
        let executor = executor(threads);
        for blocks in [2, 3, 17, 300] {
            let finished = AtomicU64::new(0);
            run(&executor, [blocks, 1, 1], 0, &|block| {
                wait_until(|| finished.load(SeqCst) == block.index);
                finished.fetch_add(1, SeqCst);
            });
            assert_eq!(finished.into_inner(), blocks.into());
        }
    }
}

#[test]
fn the_share_of_a_busy_worker_is_stolen() {
    let finished = AtomicU64::new(0);
    run(&executor(2), [100, 1, 1], 0, &|block| {
        wait_until(|| block.index > 0 || finished.load(SeqCst) == 99);
        finished.fetch_add(1, SeqCst);
    });
    assert_eq!(finished.into_inner(), 100);
}

/// Runs one block on each of the executor's threads at once.
fn on_every_worker(executor: &Executor, arena_bytes: u64, body: Body) {
    let (workers, arrived) = (executor.threads() as u32, AtomicU32::new(0));
    run(executor, [workers, 1, 1], arena_bytes, &|block| {
        arrived.fetch_add(1, SeqCst);
        wait_until(|| arrived.load(SeqCst) == workers);
        body(block);
    });
}

#[test]
fn sleeping_helpers_and_a_sleeping_caller_are_woken() {
    let executor = executor(3);
    let pause = || std::thread::sleep(std::time::Duration::from_millis(5));
    let finished = AtomicU32::new(0);
    for round in 1..=5 {
        on_every_worker(&executor, 0, &|block| {
            (0..block.index).for_each(|_| pause());
            finished.fetch_add(1, SeqCst);
        });
        assert_eq!(finished.load(SeqCst), 3 * round);
        pause();
    }
}

#[test]
fn workers_have_separate_aligned_arenas_that_grow() {
    let executor = executor(3);
    for bytes in [0, 4096, 512 << 20, 8] {
        let arenas = Mutex::new(std::collections::BTreeSet::new());
        on_every_worker(&executor, bytes, &|block| {
            // SAFETY: this is the last byte of the dynamic shared memory that follows the arena.
            unsafe { block.arena.add(bytes as usize + 99).write_volatile(1) };
            arenas.lock().unwrap().insert(block.arena.addr() as u64);
        });
        let arenas = Vec::from_iter(arenas.into_inner().unwrap());
        assert_eq!(arenas.len(), 3);
        assert!(arenas.iter().all(|arena| arena % cpu_abi::ALIGN == 0));
        assert!(arenas.windows(2).all(|pair| pair[1] - pair[0] >= bytes + 100));
    }
}

#[test]
fn kernels_get_a_full_stack_even_from_a_small_thread() {
    let depths = Mutex::new(Vec::new());
    let launch = || {
        on_every_worker(&executor(2), 0, &|block| {
            let depth = psm::stack_pointer().addr() - block.stack_limit.addr();
            // SAFETY: the reserve below the limit is part of the stack, and no frame is there.
            unsafe { block.stack_limit.sub(cpu_abi::STACK_RESERVE_BYTES).read_volatile() };
            depths.lock().unwrap().push(depth);
        })
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, launch).unwrap();
    });
    let usable = cpu_abi::STACK_BYTES - cpu_abi::STACK_RESERVE_BYTES;
    let depths = depths.into_inner().unwrap();
    assert_eq!(depths.len(), 2);
    assert!(depths.iter().all(|depth| (usable - (16 << 10)..usable).contains(depth)));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn kernels_keep_subnormals_whatever_the_caller_set() {
    const FLUSH_AND_ROUND_TO_ZERO: u32 =
        if cfg!(target_arch = "x86_64") { 0xffc0 } else { 0x1c0_0000 };
    let executor = executor(2);
    let seen = Mutex::new(Vec::new());
    let original = replace_float_modes(FLUSH_AND_ROUND_TO_ZERO);
    on_every_worker(&executor, 0, &|_| {
        let tiny = std::hint::black_box(f32::MIN_POSITIVE) / std::hint::black_box(4.0);
        seen.lock().unwrap().push(tiny.to_bits());
    });
    assert_eq!(replace_float_modes(original), FLUSH_AND_ROUND_TO_ZERO);
    assert_eq!(seen.into_inner().unwrap(), [1 << 21; 2]);
}

#[test]
fn a_fault_stops_the_launch_and_not_the_next() {
    let executor = executor(2);
    // Far too many blocks to finish, were the launch not stopped.
    let fault = run(&executor, [i32::MAX as u32, 1000, 1], 0, &|block| {
        if block.index == 5 {
            // SAFETY: the record outlives the launch.
            unsafe { &*block.launch.fault }.site.store(3, SeqCst);
        }
    });
    assert_eq!(fault.site.into_inner(), 3);
    assert_each_block_runs_once(&executor, [100, 1, 1]);
}
