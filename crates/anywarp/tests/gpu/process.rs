//! Forking and exiting with a GPU in use.

use std::sync::Mutex;

use anywarp::{Buffer, Device, ErrorKind, Module, Source, Stream};

use crate::playing::KERNELS;
use crate::stand_in::{Driver, assert_clean_run, command, with_each};
use crate::streams::queue;
use crate::support::{assert_error, run_once};

#[test]
fn a_forked_child_gets_errors_and_leaves_the_driver_alone() {
    with_each(|driver| {
        let (_launches, device) = (driver.play_kernels(), driver.open(0));
        let (module, stream) =
            (device.load(Source::cuda(KERNELS)).unwrap(), device.stream().unwrap());
        let out = device.zeros::<i32>(1).unwrap();
        queue(&stream, &module, "guarded", &out, 1).unwrap();
        stream.synchronize().unwrap();
        queue(&stream, &module, "add", &out, 1).unwrap();
        let event = stream.record().unwrap();
        // SAFETY: the other threads are idle, and the child ends with `_exit`.
        let child = unsafe { libc::fork() };
        if child == 0 {
            let checks = std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || {
                assert_error(run_once(&module, "add", (&out, 1)), ErrorKind::Forked, &[]);
                assert_error(out.to_vec(), ErrorKind::Forked, &[]);
                assert_error(stream.synchronize(), ErrorKind::Forked, &[]);
                assert_error(event.synchronize(), ErrorKind::Forked, &[]);
                assert_error(
                    Device::open(driver.family),
                    ErrorKind::DeviceUnavailable,
                    &["forked"],
                );
                assert_eq!(Device::best().unwrap().name(), "cpu");
                drop((module, stream, out, event, device));
                assert_eq!(driver.text("standin_violations"), "");
            }));
            // SAFETY: it ends the child without the parent's exit handlers.
            unsafe { libc::_exit(checks.is_err().into()) }
        }
        let mut status = -1;
        // SAFETY: the status is a local.
        assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
        assert_eq!(out.to_vec().unwrap(), [1]);
    });
}

#[test]
fn handles_may_be_dropped_after_the_driver_has_shut_down() {
    static HELD: Mutex<Option<(Module, Stream, Buffer<i32>)>> = Mutex::new(None);
    extern "C" fn drop_held() {
        let (module, _stream, out) = HELD.lock().unwrap().take().unwrap();
        assert_error(run_once(&module, "add", (&out, 1)), ErrorKind::Closed, &["exiting"]);
    }
    let Some(driver) = Driver::of_child() else {
        return ["cuda", "hip"]
            .into_iter()
            .for_each(|family| assert_clean_run(&mut command(family)));
    };
    // SAFETY: registered before the driver starts, it runs after the driver has shut down.
    unsafe { libc::atexit(drop_held) };
    let device = driver.open(0);
    let (module, stream) = (device.load(Source::cuda(KERNELS)).unwrap(), device.stream().unwrap());
    let out = device.zeros(1).unwrap();
    queue(&stream, &module, "guarded", &out, 1).unwrap();
    stream.synchronize().unwrap();
    queue(&stream, &module, "add", &out, 1).unwrap();
    *HELD.lock().unwrap() = Some((module, stream, out));
}
