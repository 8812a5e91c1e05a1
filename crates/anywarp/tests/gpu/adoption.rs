//! Another library's memory and streams.

use anywarp::{ErrorKind, Source};

use crate::playing::KERNELS;
use crate::stand_in::{number, with_each};
use crate::streams::queue;
use crate::support::{assert_error, run_once};

#[test]
fn adopted_memory_is_used_in_place_and_never_freed() {
    with_each(|driver| {
        let (_launches, devices) = (driver.play_kernels(), [driver.open(0), driver.open(1)]);
        let address =
            driver.within(1, || driver.get(driver.either("cuMemAlloc_v2", "hipMalloc"), 16));
        driver.write(address, bytemuck::bytes_of(&[1, 2, 3, 4]));
        // SAFETY: the memory is freed last, and what is not inside it is refused.
        let adopt = |at: usize, offset, len| unsafe {
            devices[at].adopt_buffer::<i32>(address + offset, len)
        };
        let tail = adopt(1, 4, 3).unwrap();
        run_once(&devices[1].load(Source::cuda(KERNELS)).unwrap(), "add", (&tail, 10)).unwrap();
        assert_eq!(tail.to_vec().unwrap(), [12, 3, 4]);
        drop(tail);
        assert_eq!(number(&driver.read(address + 4, 4)), 12);

        assert_error(adopt(0, 0, 4), ErrorKind::InvalidArgument, &["belong to GPU 1"]);
        assert_error(adopt(1, 4, 4), ErrorKind::InvalidArgument, &["not memory of"]);
        assert_error(adopt(1, 2, 1), ErrorKind::InvalidArgument, &["aligned"]);
        assert_error(adopt(1, 0, usize::MAX / 4), ErrorKind::InvalidArgument, &["wrap"]);
        assert_eq!(
            driver.within(1, || driver.call(driver.either("cuMemFree_v2", "hipFree"), address, 0)),
            0
        );
    });
}

#[test]
fn work_is_in_an_adopted_stream_as_soon_as_it_is_queued() {
    with_each(|driver| {
        let (launches, devices) = (driver.play_kernels(), [driver.open(0), driver.open(1)]);
        let [create, wait, destroy] = driver.either(
            ["cuStreamCreate", "cuStreamSynchronize", "cuStreamDestroy_v2"],
            ["hipStreamCreateWithFlags", "hipStreamSynchronize", "hipStreamDestroy"],
        );
        let handle = driver.within(1, || driver.get(create, 1));
        // SAFETY: the stream is destroyed last.
        let adopt = |at: usize, handle| unsafe {
            devices[at].adopt_stream(std::ptr::without_provenance_mut(handle as usize))
        };
        assert_error(adopt(0, handle), ErrorKind::InvalidArgument, &["primary context"]);
        assert_error(adopt(1, 2), ErrorKind::InvalidArgument, &["per-thread"]);

        let module = devices[1].load(Source::cuda(KERNELS)).unwrap();
        // HIP before 6.3 does not know 1 as the legacy default stream.
        for (given, handle) in [(handle, handle), (0, 0), (1, 0)] {
            let (stream, mut out) = (adopt(1, given).unwrap(), devices[1].zeros(1).unwrap());
            stream.upload(vec![40], &mut out).unwrap();
            queue(&stream, &module, "guarded", &out, 1).unwrap();
            queue(&stream, &module, "add", &out, 2).unwrap();
            assert_eq!(driver.within(1, || driver.call(wait, handle, 0)), 0);
            assert_eq!(number(&driver.read(out.address(), 4)), 42);
            assert!(launches.take().iter().map(|it| it.stream as u64).eq([handle; 2]));

            queue(&stream, &module, "guarded", &out, 0).unwrap();
            queue(&stream, &module, "add", &out, 2).unwrap();
            assert_error(stream.synchronize(), ErrorKind::Fault, &["guarded"]);
            assert_eq!(launches.names(), ["guarded"]);
        }
        assert_eq!(driver.within(1, || driver.call(destroy, handle, 0)), 0);
    });
}
