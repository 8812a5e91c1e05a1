//! Automatic specialisation. No test depends on a small difference in speed: a kernel asks
//! `__builtin_constant_p` whether it was specialised, and then does far less or far more.

use std::time::{Duration, Instant};

use anywarp::{Buffer, Device, Kernel, Launch, Source, VariantState};

use crate::support::{Sandbox, kernel, open, run};

/// `out` gets a hash of all the launches' arguments, whether `n` was folded, and a waste product.
const WORK: &str = "
    __device__ unsigned hash;
    __global__ void work(int n, int step, unsigned *out) {
        unsigned waste = out[2];
        if (__builtin_constant_p(n) == SLOWER)
            for (int i = 0; i < 300000; i++) waste = waste * waste + i;
        for (int i = 0; i < 30000; i++) waste = waste * waste + i;
        out[0] = hash = hash * 31 + n * 7 + step;
        out[1] = __builtin_constant_p(n);
        out[2] = waste;
    }";

/// Far more than any test needs; it only ends one that would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(120);

struct Worker {
    device: Device,
    kernel: Kernel,
    out: Buffer<u32>,
    hash: u32,
    launches: i32,
}

impl Worker {
    fn new(device: Device, is_slower: bool) -> Self {
        let source = Source::cuda(WORK).define("SLOWER", if is_slower { "1" } else { "0" });
        let (kernel, out) = (kernel(&device, source, "work"), device.zeros(3).unwrap());
        Self { device, kernel, out, hash: 0, launches: 0 }
    }

    /// The next value of `step`, which always changes.
    fn step(&mut self, n: i32) -> i32 {
        self.launches += 1;
        self.hash = self.hash.wrapping_mul(31).wrapping_add((n * 7 + self.launches) as u32);
        self.launches
    }

    /// Checks the result, and says whether the latest launch had `n` folded.
    fn check(&self) -> bool {
        let out = self.out.to_vec().unwrap();
        assert_eq!(out[0], self.hash);
        out[1] == 1
    }

    fn launch(&mut self, n: i32) -> bool {
        let step = self.step(n);
        run(&self.kernel, Launch::new(1, 1), (n, step, &self.out)).unwrap();
        self.check()
    }

    fn states(&self) -> Vec<VariantState> {
        self.kernel.variants().unwrap().iter().skip(1).map(|variant| variant.state).collect()
    }

    fn until(&mut self, state: VariantState, mut launch: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while self.states().last() != Some(&state) {
            assert!(start.elapsed() < PATIENCE, "{:?}", self.kernel.variants());
            launch(self);
        }
    }

    fn compiles(&self) -> [u64; 2] {
        let compiler = self.device.compiler();
        [compiler.compilations(), compiler.background_compilations()]
    }
}

#[test]
fn a_steady_argument_is_folded_and_the_next_process_starts_with_it() {
    let sandbox = Sandbox::new();
    let mut first = Worker::new(sandbox.device(), false);
    assert!(!first.launch(1), "a warm-up with another value");
    first.until(VariantState::Kept, |it| it.launch(5));
    assert_eq!(first.kernel.variants().unwrap()[1].constants, [0]);
    assert_eq!([5, 6, 5].map(|n| first.launch(n)), [true, false, true]);
    assert_eq!(first.compiles(), [2, 1]);

    let mut next = Worker::new(sandbox.device(), false);
    assert_eq!([5, 6, 5].map(|n| next.launch(n)), [true, false, true]);
    assert_eq!(next.compiles(), [0, 0]);

    let mut off = Worker::new(open(sandbox.options().specialize(false)), false);
    assert!((0..500).all(|_| !off.launch(5)));
    assert_eq!((off.states(), off.compiles()), (vec![], [1, 0]));
}

#[test]
fn a_slower_variant_is_dropped_and_not_tried_again() {
    let sandbox = Sandbox::new();
    let mut first = Worker::new(sandbox.device(), true);
    first.until(VariantState::Dropped, |it| it.launch(5));
    assert!((0..100).all(|_| !first.launch(5)));

    let mut next = Worker::new(sandbox.device(), true);
    assert!((0..3000).all(|_| !next.launch(5)));
    assert_eq!((next.states(), next.compiles()), (vec![VariantState::Dropped], [0, 0]));
}

#[test]
fn short_processes_finish_a_trial_between_them() {
    let sandbox = Sandbox::new();
    Worker::new(sandbox.device(), false).until(VariantState::OnTrial, |it| it.launch(5));
    let is_decided = |_: &u32| {
        let mut next = Worker::new(sandbox.device(), false);
        (0..6).for_each(|_| _ = next.launch(5));
        assert_eq!(next.compiles(), [0, 0]);
        next.states() == [VariantState::Kept]
    };
    assert!((1..=14).find(is_decided) > Some(1));
}

#[test]
fn processes_that_end_during_the_compile_stop_beginning_it_at_once() {
    let sandbox = Sandbox::new();
    let script = "if [ -e hung ]; then exec sleep 1000; fi\nexec ./real \"$@\"";
    let options = sandbox.options().compiler(sandbox.script("compiler", script));
    let process = || Worker::new(open(options.clone()), false);
    process().launch(5);
    sandbox.write("hung", "");
    process().until(VariantState::Compiling, |it| it.launch(5));
    for states in [vec![VariantState::Compiling], vec![]] {
        let mut next = process();
        next.launch(5);
        assert_eq!(next.states(), states);
    }
    process().until(VariantState::Compiling, |it| it.launch(5));
}

#[test]
fn launches_on_a_stream_are_specialised_too() {
    let sandbox = Sandbox::new();
    let mut worker = Worker::new(sandbox.device(), false);
    let stream = worker.device.stream().unwrap();
    let batch = |worker: &mut Worker| {
        for _ in 0..50 {
            let arguments = (5, worker.step(5), &worker.out);
            // SAFETY: the kernel stays inside the buffer.
            unsafe { stream.launch(&worker.kernel, Launch::new(1, 1), arguments) }.unwrap();
        }
        worker.check()
    };
    worker.until(VariantState::Kept, batch);
    assert!(batch(&mut worker));
}

#[test]
fn ten_thousand_values_cause_at_most_eight_compiles() {
    let source = "
        __global__ void spin(int n, unsigned *out) {
            for (int i = 0; i < 20000; i++) out[1] = out[1] * out[1] + n;
            if (blockIdx.x == 0) out[0] = n;
        }";
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().threads(1));
    let (spin, out) = (kernel(&device, Source::cuda(source), "spin"), device.zeros::<u32>(2));
    let out = out.unwrap();
    for n in 0..10_000u32 {
        run(&spin, Launch::new(1 + n % 3, 1), (n, &out)).unwrap();
        assert_eq!(out.to_vec().unwrap()[0], n);
    }
    let compiler = device.compiler();
    assert!(compiler.compilations() + compiler.background_compilations() <= 8);
    assert!(spin.variants().unwrap().iter().all(|variant| variant.constants.is_empty()));
}

#[test]
fn values_that_each_stay_for_long_get_only_so_many_variants() {
    let sandbox = Sandbox::new();
    let mut worker = Worker::new(sandbox.device(), false);
    for n in 0..3 {
        while worker.states().len() == n {
            worker.launch(n as i32);
        }
        worker.until(VariantState::Kept, |it| it.launch(n as i32));
    }
    while worker.states().len() == 3 {
        worker.launch(3);
    }
    assert!((0..1500).all(|launch| !worker.launch(4 + launch / 500)));
    let constants = worker.kernel.variants().unwrap().into_iter().map(|it| it.constants);
    assert_eq!(constants.collect::<Vec<_>>(), [vec![], vec![0], vec![0], vec![0], vec![]]);
    assert!(worker.launch(1));
}

#[test]
fn a_compiler_that_fails_or_hangs_in_the_background_harms_nothing() {
    for (behaviour, state) in
        [("exit 1", VariantState::Dropped), ("exec sleep 1000", VariantState::Compiling)]
    {
        let sandbox = Sandbox::new();
        let script = format!("if [ -e broken ]; then {behaviour}; fi\nexec ./real \"$@\"");
        let options = sandbox.options().compiler(sandbox.script("compiler", &script));
        Worker::new(open(options.clone()), false).launch(5);
        sandbox.write("broken", "");
        let mut worker = Worker::new(open(options), false);
        worker.until(state, |it| it.launch(5));
        assert!((0..100).all(|_| !worker.launch(5)));
        assert_eq!(worker.compiles()[0], 0);
        let start = Instant::now();
        worker.device.clone().close().unwrap();
        drop(worker);
        assert!(start.elapsed() < PATIENCE);
    }
}
