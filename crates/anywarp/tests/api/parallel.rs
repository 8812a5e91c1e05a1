//! Threads, tasks and the background share a pool of compiler processes.

use std::fs;
use std::pin::pin;
use std::sync::{Arc, Barrier};
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use anywarp::{Compiler, Emit, ErrorKind, Launch, Source};

use crate::support::{
    FILL, Sandbox, assert_error, assert_passes, child_message, fill_value, kernel, open, rerun, run,
};

/// A compiler that notes its start, and then waits until the file `open` exists.
const GATED: &str = "echo $$ >> started
    until [ -e open ] || [ ! -e started ]; do sleep 0.02; done; exec ./real";

fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(240), "it never came about");
        thread::sleep(Duration::from_millis(5));
    }
}

fn started(sandbox: &Sandbox) -> Vec<String> {
    fs::read_to_string(sandbox.path("started"))
        .unwrap_or_default()
        .lines()
        .map(Into::into)
        .collect()
}

fn is_running(pid: &String) -> bool {
    fs::exists(format!("/proc/{pid}")).unwrap()
}

fn fill(value: usize) -> Source {
    Source::cuda(FILL).define("VALUE", value.to_string())
}

#[test]
fn thirty_two_threads_that_want_one_kernel_compile_it_once() {
    let sandbox = Sandbox::new();
    let (device, start) = (open(sandbox.options().compile_jobs(8)), Barrier::new(32));
    thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                start.wait();
                assert_eq!(fill_value(&device, fill(5)), 5);
            });
        }
    });
    assert_eq!(device.compiler().compilations(), 2, "a unit and an image");
}

#[test]
fn tasks_run_side_by_side_up_to_the_limit_and_a_dropped_one_is_cancelled() {
    let sandbox = Sandbox::new();
    let options = sandbox.options().compiler(sandbox.script("gated", GATED)).compile_jobs(3);
    let compiler = Compiler::new(&options).unwrap();
    let mut tasks: Vec<_> = (0..6).map(|value| compiler.build_async(fill(value))).collect();
    wait_until(|| started(&sandbox).len() == 3);
    assert!(!tasks.iter().any(|task| task.is_finished()));
    drop(tasks.remove(3));
    sandbox.write("open", "");

    let programs: Vec<_> = tasks.into_iter().map(|task| task.wait().unwrap()).collect();
    assert_eq!((compiler.compilations(), started(&sandbox).len()), (5, 3));
    assert_eq!(started(&sandbox).iter().filter(|pid| is_running(pid)).count(), 1);
    let target = "cpu".parse().unwrap();
    let code = programs[4].compile_async(&target, Some("fill"), Emit::LlvmIr).wait().unwrap();
    assert_eq!(code, programs[4].compile(&target, Some("fill"), Emit::LlvmIr).unwrap());
    assert_ne!(code, programs[0].compile(&target, Some("fill"), Emit::LlvmIr).unwrap());
}

#[test]
fn a_hung_job_is_stopped_while_the_others_go_on() {
    let sandbox = Sandbox::new();
    let script = "mkdir first 2>/dev/null && exec sleep 999; exec ./real";
    let options = sandbox.options().compiler(sandbox.script("hangs", script)).compile_jobs(2);
    let compiler = Compiler::new(&options.compile_time_limit(Duration::from_secs(10))).unwrap();
    let hung = compiler.build_async(fill(1));
    wait_until(|| sandbox.path("first").exists());
    let ir = "define void @k() \"anywarp-kernel\" { ret void }";
    assert_eq!(compiler.build(Source::llvm_ir(ir)).unwrap().kernels().len(), 1);
    assert_error(hung.wait(), ErrorKind::Compiler, &["no answer within 10s"]);
}

fn block_on<F: Future>(future: F) -> F::Output {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (pin!(future), Arc::new(Unpark(thread::current())).into());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn a_task_is_a_future_and_a_launch_shares_its_work() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let program = block_on(device.compiler().build_async(fill(3))).unwrap();
    let fill = device.load_program(&program).unwrap().kernel("fill").unwrap();
    let (task, mut out) = (fill.prepare_async(Launch::new(1, 2)), device.zeros::<i32>(2).unwrap());
    run(&fill, Launch::new(1, 2), (&mut out,)).unwrap();
    block_on(task).unwrap();
    assert_eq!((out.to_vec().unwrap(), device.compiler().compilations()), (vec![3, 4], 2));
    let broken = device.compiler().build_async(Source::cuda("oops"));
    assert_error(block_on(broken), ErrorKind::InvalidSource, &["source.cu:1"]);
}

#[test]
fn a_background_job_holds_up_nothing_and_ends_with_the_device() {
    let sandbox = Sandbox::new();
    // The first process is the foreground's, and the second never ends by itself.
    let script = "mkdir first 2>/dev/null && exec ./real
        nice > niceness; echo $$ >> started; exec sleep 999";
    let device = open(sandbox.options().compiler(sandbox.script("gated", script)).compile_jobs(1));
    let source = "__global__ void k(int n, unsigned *out) { while (n--) *out = *out * *out + n; }";
    let (hot, mut out) =
        (kernel(&device, Source::cuda(source), "k"), device.zeros::<u32>(1).unwrap());
    wait_until(|| {
        (0..20).for_each(|_| run(&hot, Launch::new(1, 1), (300_000, &mut out)).unwrap());
        !started(&sandbox).is_empty()
    });
    assert_eq!(fill_value(&device, fill(1)), 1);
    let compiler = device.compiler();
    assert_eq!([compiler.compilations(), compiler.background_compilations()], [4, 1]);
    let niceness = fs::read_to_string(sandbox.path("niceness")).unwrap();
    // SAFETY: this only reads the thread's own priority.
    let ours = unsafe { libc::nice(0) };
    assert_eq!(niceness.trim().parse(), Ok((ours + 5).min(19)));
    drop((device, hot, out));
    assert!(!started(&sandbox).iter().any(is_running));
}

#[test]
fn a_program_that_loads_and_then_idles_lets_others_go_on() {
    if let Some(directory) = child_message() {
        let device = open(Sandbox::new().options().cache_directory(directory));
        assert_eq!(fill_value(&device, fill(8)), 8);
        return assert_eq!(device.compiler().compilations(), 1, "the image, but not the unit");
    }
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let _idle = device.load(fill(8)).unwrap();
    assert_passes(&mut rerun(sandbox.path("cache").to_str().unwrap()));
    assert_eq!((fill_value(&device, fill(8)), device.compiler().compilations()), (8, 1));
}
