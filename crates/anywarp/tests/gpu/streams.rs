//! Streams and events. The stand-ins do nothing until it is waited for, so a missing wait shows.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use anywarp::{Buffer, ErrorKind, Launch, Module, Source, Stream};

use crate::playing::KERNELS;
use crate::stand_in::{options, with_each};
use crate::support::{Capture, assert_error, run_once};

pub fn queue(
    stream: &Stream,
    module: &Module,
    name: &str,
    out: &Buffer<i32>,
    value: i32,
) -> anywarp::Result<()> {
    // SAFETY: these kernels touch one element.
    unsafe { stream.launch(&module.kernel(name)?, Launch::new(1, 1), (out, value)) }
}

#[test]
fn copies_and_launches_keep_their_order() {
    with_each(|driver| {
        let (launches, device) = (driver.play_kernels(), driver.open(1));
        let (module, stream) =
            (device.load(Source::cuda(KERNELS)).unwrap(), device.stream().unwrap());
        let [mut a, mut b] = [(); 2].map(|()| device.zeros::<i32>(1).unwrap());
        queue(&stream, &module, "add", &a, 1).unwrap();
        let first = stream.download(&a).unwrap();
        stream.upload(vec![10], &mut a).unwrap();
        queue(&stream, &module, "add", &a, 2).unwrap();
        stream.copy(&a, &mut b).unwrap();
        queue(&stream, &module, "add", &b, 3).unwrap();
        assert_eq!(
            [b.to_vec().unwrap(), a.to_vec().unwrap(), first.wait().unwrap()],
            [[15], [12], [1]]
        );

        stream.synchronize().unwrap();
        launches.take();
        queue(&stream, &module, "add", &a, 100).unwrap();
        assert!(launches.take().is_empty());
        run_once(&module, "add", (&a, 1000)).unwrap();
        let order =
            Vec::from_iter(launches.take().iter().map(|it| (it.number(8, 4), it.stream == 0)));
        assert_eq!((order, a.to_vec().unwrap()), (vec![(100, false), (1000, true)], vec![1112]));
    });
}

#[test]
fn events_order_streams_and_measure_time() {
    with_each(|driver| {
        let (launches, device) = (driver.play_kernels(), driver.open(0));
        let module = device.load(Source::cuda(KERNELS)).unwrap();
        let [first, second] = [(); 2].map(|()| device.stream().unwrap());
        let [a, b] = [(); 2].map(|()| device.zeros::<i32>(1).unwrap());
        let start = first.record().unwrap();
        queue(&first, &module, "add", &a, 1).unwrap();
        queue(&first, &module, "add", &a, 2).unwrap();
        let end = first.record().unwrap();
        queue(&first, &module, "add", &a, 4).unwrap();
        assert!(!end.has_happened().unwrap());
        second.wait_for(&end).unwrap();
        queue(&second, &module, "add", &b, 3).unwrap();
        second.synchronize().unwrap();
        assert!(launches.take().iter().map(|it| it.number(8, 4)).eq([1, 2, 3]));
        assert!(end.has_happened().unwrap());
        // On the stand-in's clock a launch takes three microseconds, and an event one.
        let time = end.time_since(&start).unwrap();
        assert!(time.abs_diff(Duration::from_micros(7)) < Duration::from_nanos(10), "{time:?}");
        assert_error(start.time_since(&end), ErrorKind::InvalidArgument, &["later"]);
    });
}

#[test]
fn a_fault_skips_later_work_until_the_stream_is_synchronised() {
    with_each(|driver| {
        let printed = Capture::default();
        let (launches, device) =
            (driver.play_kernels(), driver.open_with(0, &printed.attach(options())));
        let module = device.load(Source::cuda(KERNELS)).unwrap();
        let [stream, follower] = [(); 2].map(|()| device.stream().unwrap());
        let [before, after, other] = [(); 3].map(|()| device.zeros::<i32>(1).unwrap());
        queue(&stream, &module, "add", &before, 1).unwrap();
        queue(&stream, &module, "talk", &before, 5).unwrap();
        queue(&stream, &module, "guarded", &after, 0).unwrap();
        queue(&stream, &module, "add", &after, 2).unwrap();
        queue(&stream, &module, "talk", &after, 6).unwrap();
        follower.wait_for(&stream.record().unwrap()).unwrap();
        queue(&follower, &module, "add", &other, 3).unwrap();

        assert_eq!(before.to_vec().unwrap(), [1]);
        assert_error(after.to_vec(), ErrorKind::Fault, &["guarded"]);
        assert_error(stream.download(&before).unwrap().wait(), ErrorKind::Fault, &["guarded"]);
        assert_error(stream.synchronize(), ErrorKind::Fault, &["guarded", "block (2,3,4)"]);
        assert_error(follower.synchronize(), ErrorKind::Fault, &["guarded"]);
        assert_eq!(
            (launches.names(), printed.take()),
            (["add", "talk", "guarded"].map(String::from).into(), "5".into())
        );

        queue(&stream, &module, "add", &after, 4).unwrap();
        assert_eq!([after.to_vec().unwrap(), other.to_vec().unwrap()], [[4], [0]]);
        queue(&stream, &module, "guarded", &after, 0).unwrap();
        drop(stream);
        assert_error(device.close(), ErrorKind::Fault, &["guarded"]);
    });
}

#[test]
fn the_caller_goes_on_while_a_launch_that_may_fault_is_running() {
    with_each(|driver| {
        let device = driver.open(0);
        let (module, stream) =
            (device.load(Source::cuda(KERNELS)).unwrap(), device.stream().unwrap());
        let out = device.zeros::<i32>(1).unwrap();
        module.kernel("add").unwrap().prepare(Launch::new(1, 1)).unwrap();
        let (release, released) = mpsc::channel();
        let released = Mutex::new(released);
        let launches = driver.play(move |seen| {
            seen.kernel == "add"
                || released.lock().unwrap().recv_timeout(Duration::from_secs(60)).is_ok()
        });
        queue(&stream, &module, "guarded", &out, 1).unwrap();
        queue(&stream, &module, "add", &out, 1).unwrap();
        let end = stream.record().unwrap();
        assert!(!end.has_happened().unwrap());
        release.send(()).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(launches.names(), ["guarded", "add"]);

        driver.calls();
        queue(&stream, &module, "add", &out, 1).unwrap();
        assert!(driver.calls().contains("LaunchKernel"));
    });
}

#[test]
fn queued_work_outlives_the_handles_of_its_buffers_and_code() {
    with_each(|driver| {
        let (launches, device) = (driver.play_kernels(), driver.open(0));
        let stream = device.stream().unwrap();
        let source =
            || Source::cuda(r#"extern "C" __global__ void add(int *out, int n) { *out += n; }"#);
        let (module, kept) = (device.load(source()).unwrap(), device.zeros(1).unwrap());
        queue(&stream, &module, "add", &device.zeros(1).unwrap(), 1).unwrap();
        queue(&stream, &module, "add", &kept, 2).unwrap();
        drop(module);
        assert_eq!((kept.to_vec().unwrap(), launches.take().len()), (vec![2], 2));
    });
}

#[test]
fn threads_share_streams_and_a_module() {
    with_each(|driver| {
        let printed = Capture::default();
        let device = driver.open_with(1, &printed.attach(options()));
        let module = device.load(Source::cuda(KERNELS)).unwrap();
        let streams = [(); 2].map(|()| device.stream().unwrap());
        driver.play_kernels();
        std::thread::scope(|scope| {
            for stream in streams.iter().cycle().take(4) {
                scope.spawn(|| {
                    let out = device.zeros(1).unwrap();
                    for step in 1..=300 {
                        queue(stream, &module, "add", &out, 1).unwrap();
                        match step % 30 {
                            3 => queue(stream, &module, "talk", &out, 7).unwrap(),
                            11 | 12 => assert_eq!(out.to_vec().unwrap(), [step]),
                            17 => stream.synchronize().unwrap(),
                            23 => {
                                assert_eq!(stream.download(&out).unwrap().wait().unwrap(), [step])
                            }
                            29 => run_once(&module, "guarded", (&out, 1)).unwrap(),
                            _ => {}
                        }
                    }
                    assert_eq!(out.to_vec().unwrap(), [300]);
                });
            }
        });
        assert_eq!(printed.take(), "7".repeat(40));
    });
}
