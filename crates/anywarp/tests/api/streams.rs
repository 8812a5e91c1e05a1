//! Asynchronous launches and copies.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

use anywarp::{Arguments, Device, ErrorKind, Launch, Module, Source, Stream};

use crate::support::{Sandbox, assert_error, cold_and_warm, run_once};

const KERNELS: &str = "
    __device__ int total;
    __global__ void gate(unsigned long flag) { while (atomicAdd((int *)flag, 0) == 0) {} }
    __global__ void digit(int d, int *n) { *n = *n * 10 + d; }
    __global__ void add(const int *n) { total += n[0] + n[999999]; }
    __global__ void fail() { __trap(); }";

fn load(device: &Device) -> Module {
    device.load(Source::cuda(KERNELS)).unwrap()
}

fn queue<'a>(stream: &Stream, module: &Module, name: &str, with: impl Arguments<'a>) {
    // SAFETY: the kernels stay inside the buffers and the gates that the tests give them.
    unsafe { stream.launch(&module.kernel(name).unwrap(), Launch::new(1, 1), with) }.unwrap();
}

/// Holds a stream back until it is dropped, even by a failing test.
struct Gate(&'static AtomicI32);

impl Gate {
    fn close(stream: &Stream, module: &Module) -> Self {
        let flag: &AtomicI32 = Box::leak(Box::default());
        queue(stream, module, "gate", (flag.as_ptr().expose_provenance(),));
        Self(flag)
    }

    /// Opens a little later, so that a call which failed to wait would most likely show it.
    fn open_soon(self) {
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(30));
            drop(self);
        });
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.store(1, SeqCst);
    }
}

#[test]
fn work_is_done_in_order_and_after_the_calls_return() {
    cold_and_warm(|device, _| {
        let (module, stream) = (load(device), device.stream().unwrap());
        let [mut n, mut copy] = [(); 2].map(|()| device.zeros::<i32>(1).unwrap());
        let start = stream.record().unwrap();
        let gate = Gate::close(&stream, &module);
        stream.upload(vec![1], &mut n).unwrap();
        queue(&stream, &module, "digit", (2, &mut n));
        let early = stream.download(&n).unwrap();
        stream.copy(&n, &mut copy).unwrap();
        queue(&stream, &module, "digit", (3, &mut n));
        let end = stream.record().unwrap();
        start.synchronize().unwrap();
        assert!(start.has_happened().unwrap() && !end.has_happened().unwrap());

        drop(gate);
        assert!(!end.time_since(&start).unwrap().is_zero());
        assert_error(start.time_since(&end), ErrorKind::InvalidArgument, &["later"]);
        assert_eq!(early.wait().unwrap(), [12]);
        assert_eq!([n.to_vec().unwrap(), copy.to_vec().unwrap()], [[123], [12]]);
        stream.synchronize().unwrap();
    });
}

#[test]
fn direct_uses_wait_for_queued_work() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let (module, stream) = (load(&device), device.stream().unwrap());
    // Another module, so that only the buffer orders the direct launch.
    let other = load(&device);
    let mut n = device.zeros::<i32>(1).unwrap();
    run_once(&other, "digit", (1, &mut n)).unwrap();
    let delay = |digit: i32, n: &anywarp::Buffer<i32>| {
        let gate = Gate::close(&stream, &module);
        queue(&stream, &module, "digit", (digit, n));
        gate.open_soon();
    };
    delay(2, &n);
    assert_eq!(n.to_vec().unwrap(), [12]);
    delay(3, &n);
    n.modify(|n| n[0] *= 2).unwrap();
    delay(7, &n);
    run_once(&other, "digit", (8, &mut n)).unwrap();
    assert_eq!(n.to_vec().unwrap(), [24678]);
}

#[test]
fn a_dropped_buffer_outlives_its_work() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let (module, stream) = (load(&device), device.stream().unwrap());
    let gate = Gate::close(&stream, &module);
    // Large enough to be unmapped if it were freed.
    queue(&stream, &module, "add", (&device.upload(&vec![21; 1_000_000]).unwrap(),));
    let download = stream.download(&device.upload(&vec![5u8; 1 << 20]).unwrap()).unwrap();
    gate.open_soon();
    assert_eq!(module.read_global::<u8>("total").unwrap(), 42i32.to_le_bytes());
    assert!(download.wait().unwrap() == vec![5; 1 << 20]);
}

#[test]
fn an_event_orders_two_streams() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let module = load(&device);
    let [first, second] = [(); 2].map(|()| device.stream().unwrap());
    let mut n = device.zeros::<i32>(1).unwrap();
    let gate = Gate::close(&first, &module);
    queue(&first, &module, "digit", (4, &mut n));
    second.wait_for(&first.record().unwrap()).unwrap();
    let download = second.download(&n).unwrap();
    gate.open_soon();
    assert_eq!(download.wait().unwrap(), [4]);
}

#[test]
fn opposite_copies_on_two_streams_finish() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let [first, second] = [(); 2].map(|()| device.stream().unwrap());
    let [mut a, mut b] = [1u8, 2].map(|byte| device.upload(&vec![byte; 100_000]).unwrap());
    for _ in 0..500 {
        first.copy(&a, &mut b).unwrap();
        second.copy(&b, &mut a).unwrap();
    }
    assert!(a.to_vec().unwrap() == b.to_vec().unwrap());
}

#[test]
fn a_failure_stops_the_stream_until_it_is_synchronised() {
    cold_and_warm(|device, _| {
        let module = load(device);
        let [stream, follower] = [(); 2].map(|()| device.stream().unwrap());
        let [mut n, mut m] = [(); 2].map(|()| device.zeros::<i32>(1).unwrap());
        queue(&stream, &module, "digit", (1, &mut n));
        let before = stream.record().unwrap();
        queue(&stream, &module, "fail", ());
        queue(&stream, &module, "digit", (2, &mut n));
        stream.upload(vec![9], &mut m).unwrap();
        follower.wait_for(&stream.record().unwrap()).unwrap();

        let words = &["`fail`", "source.cu:6"];
        before.synchronize().unwrap();
        assert_error(stream.download(&n).unwrap().wait(), ErrorKind::Fault, words);
        assert_error(m.to_vec(), ErrorKind::Fault, words);
        assert_error(follower.synchronize(), ErrorKind::Fault, words);
        assert_error(stream.synchronize(), ErrorKind::Fault, words);
        assert_eq!([n.to_vec().unwrap(), m.to_vec().unwrap()], [[1], [0]]);
        queue(&stream, &module, "digit", (3, &mut n));
        stream.synchronize().unwrap();
        assert_eq!(n.to_vec().unwrap(), [13]);
        device.clone().close().unwrap();
    });
}

#[test]
fn closing_the_device_reports_streams_that_were_never_synchronised() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let module = load(&device);
    let [kept, dropped] = [(); 2].map(|()| device.stream().unwrap());
    queue(&kept, &module, "fail", ());
    queue(&dropped, &module, "fail", ());
    drop(dropped);
    let mut n = device.upload(&[7]).unwrap();
    let error = device.clone().close().unwrap_err();
    assert_eq!(error.to_string().matches("hit a trap").count(), 2, "{error}");

    assert_eq!(n.to_vec().unwrap(), [7]);
    assert_error(kept.upload(vec![1], &mut n), ErrorKind::Closed, &["closed"]);
    assert_error(module.kernel("fail"), ErrorKind::Closed, &["unloaded"]);
    assert_error(device.zeros::<u8>(1), ErrorKind::Closed, &["closed"]);
    assert_error(device.load(Source::cuda(KERNELS)), ErrorKind::Closed, &["closed"]);
    assert_error(device.stream(), ErrorKind::Closed, &["closed"]);
}

#[test]
fn work_is_checked_when_it_is_queued() {
    let sandbox = Sandbox::new();
    let (device, other) = (sandbox.device(), sandbox.device());
    let (stream, foreign) = (device.stream().unwrap(), other.stream().unwrap());
    let mut n = device.zeros::<i32>(2).unwrap();
    let digit = load(&device).kernel("digit").unwrap();
    let (kind, apart) = (ErrorKind::InvalidArgument, &["different devices"]);
    // SAFETY: both launches are refused.
    unsafe {
        assert_error(stream.launch(&digit, Launch::new(1, 1), (1.0, &n)), kind, &["`d`"]);
        assert_error(foreign.launch(&digit, Launch::new(1, 1), (1, &n)), kind, apart);
    }
    assert_error(stream.upload(vec![1], &mut n), kind, &["1 elements to a buffer of 2"]);
    assert_error(foreign.download(&n), kind, apart);
    let event = stream.record().unwrap();
    assert_error(foreign.wait_for(&event), kind, apart);
    assert_error(foreign.record().unwrap().time_since(&event), kind, apart);
    stream.synchronize().unwrap();
}
