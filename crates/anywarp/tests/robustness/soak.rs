//! Many threads that load, launch and unload, and what the process then holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anywarp::{Device, ErrorKind, Launch, Source, constant};

use crate::processes::{children, names_in, wait_until};
use crate::support::{Sandbox, assert_error, child_message, open, rerun, run, run_once};

const THREADS: usize = 32;
const VERSIONS: usize = 2;

/// It has state, a constructor, a destructor, the heap, `printf` and a fault.
const SOURCE: &str = r#"
    struct Owner {
        int *value;
        __device__ Owner() : value(new int(VERSION)) {}
        __device__ ~Owner() { printf("%d\n", *value); delete value; }
    };
    __device__ Owner owner;
    __global__ void add(int *out, int step) {
        if (step < 0) __trap();
        out[blockIdx.x * blockDim.x + threadIdx.x] += *owner.value + step;
    }"#;

static HEAP_BYTES: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(start, layout) }
    }
}

#[derive(Clone, Copy, Debug)]
struct Holdings {
    heap_bytes: isize,
    resident_kib: isize,
    mappings: usize,
    descriptors: usize,
    threads: usize,
    processes: usize,
}

impl Holdings {
    fn now() -> Self {
        let heap_bytes = HEAP_BYTES.load(Relaxed);
        let read = |name| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap();
        let status = read("status");
        let resident = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        Self {
            heap_bytes,
            resident_kib: resident.trim_end_matches("kB").trim().parse().unwrap(),
            mappings: read("maps").lines().count(),
            descriptors: names_in("/proc/self/fd").len(),
            threads: names_in("/proc/self/task").len(),
            processes: children(std::process::id()).len(),
        }
    }
}

fn cycle(device: &Device, turn: usize) {
    let version = (turn % VERSIONS) as i32;
    let module = device.load(Source::cuda(SOURCE).define("VERSION", version.to_string())).unwrap();
    let (add, launch) = (module.kernel("add").unwrap(), Launch::new(4, 32));
    let mut out = device.zeros::<i32>(128).unwrap();
    run(&add, launch, (&mut out, 10)).unwrap();
    let stream = device.stream().unwrap();
    // SAFETY: each thread touches its own element.
    unsafe { stream.launch(&add, launch, (&mut out, constant(100))) }.unwrap();
    assert_error(run_once(&module, "add", (anywarp::Argument::null(), -1)), ErrorKind::Fault, &[]);
    assert_eq!(out.to_vec().unwrap(), [110 + 2 * version; 128]);
    // Otherwise it goes with its last handle.
    if turn.is_multiple_of(3) {
        module.unload().unwrap();
    }
}

/// Each thread does at least three cycles. Gives how many there were in all.
fn churn(device: &Device, time: Duration) -> usize {
    let start = Instant::now();
    let work = |first: usize| {
        let turns = (first..).take_while(|turn| *turn < first + 3 || start.elapsed() < time);
        turns.map(|turn| cycle(device, turn)).count()
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|first| scope.spawn(move || work(first))));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

/// Runs in a process of its own, so that no other test's holdings count.
fn soak(warming: Duration, time: Duration) {
    if child_message().is_none() {
        let status = rerun("").args(["--include-ignored", "--nocapture"]).status().unwrap();
        return assert!(status.success());
    }
    let (sandbox, printed) = (Sandbox::new(), std::sync::Arc::new(AtomicIsize::new(0)));
    let destructors = printed.clone();
    let device = open(sandbox.options().specialize(false).on_print(move |_| {
        printed.fetch_add(1, Relaxed);
        Ok(())
    }));
    let warming_cycles = churn(&device, warming);
    let before = Holdings::now();
    let cycles = churn(&device, time);
    // A thread that has been joined may still be listed.
    wait_until("no thread is left", || Holdings::now().threads <= before.threads);
    let after = Holdings::now();
    println!("{cycles} cycles\nbefore: {before:?}\nafter:  {after:?}");
    assert_eq!(destructors.load(Relaxed) as usize, warming_cycles + cycles);
    assert!(after.descriptors <= before.descriptors && after.processes <= before.processes);
    // Tables keep their largest size, and the C library keeps some stacks and freed memory.
    assert!(after.heap_bytes - before.heap_bytes < 16 << 10);
    assert!(after.mappings < before.mappings + 2 * THREADS);
    assert!(after.resident_kib - before.resident_kib < 16 << 10);
}

#[test]
fn threads_load_launch_and_unload_with_no_error_and_no_growth() {
    soak(Duration::from_millis(500), Duration::from_secs(2));
}

#[test]
#[ignore = "takes five minutes"]
fn threads_load_launch_and_unload_for_five_minutes() {
    soak(Duration::from_secs(10), Duration::from_secs(300));
}
