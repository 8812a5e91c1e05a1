//! The `metal` device: buffers, streams, events, errors, bundles and the self-test.

use anywarp::{Argument, Arguments, ErrorKind, Launch, Module, Result, Source};

use crate::support::{Outcome, Sandbox};
use crate::{Tests, anywarp, device, harness};

pub const TESTS: Tests = &[
    ("device::is_listed_with_its_systems_target", is_listed_with_its_systems_target),
    ("device::buffers_and_their_addresses", buffers_and_their_addresses),
    ("device::streams_and_events_keep_order", streams_and_events_keep_order),
    ("device::a_fault_leaves_it_usable", a_fault_leaves_it_usable),
    ("device::refuses_what_is_past_its_limits", refuses_what_is_past_its_limits),
    ("device::a_bundle_needs_no_compiler", a_bundle_needs_no_compiler),
    ("device::passes_the_self_test", passes_the_self_test),
];

const KERNELS: &str = r#"
    struct View { int *data; };
    __device__ int launches;
    extern "C" {
    __global__ void append(int *out, int digit) { if (out) *out = *out * 10 + digit; launches++; }
    __global__ void gather(View view, int **rows) { view.data[1] = rows[0][2]; }
    __global__ void guarded(int *out, int value) { assert(value + threadIdx.x != 3); *out = value; }
    __global__ void tiled(int *out) {
        __shared__ volatile char fixed[16 << 10];
        extern __shared__ volatile char dynamic[];
        fixed[*out] = 2, dynamic[*out] = 3;
        *out = fixed[*out] + dynamic[*out];
    }
    }"#;

fn launch<'a>(module: &Module, name: &str, shape: Launch, with: impl Arguments<'a>) -> Result<()> {
    // SAFETY: the tests give these kernels all the memory that they touch.
    unsafe { module.kernel(name)?.launch(shape, with) }
}

fn once() -> Launch {
    Launch::new(1, 1)
}

#[track_caller]
fn assert_error<T>(result: Result<T>, kind: ErrorKind, text: &str) {
    let error = result.err().expect("it should fail");
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

fn is_listed_with_its_systems_target() {
    let sandbox = Sandbox::new();
    for (macos, text) in
        [("13", "macOS 14"), ("14", "8 GiB"), ("15", "(metal-macos15)"), ("27", "(metal-macos26)")]
    {
        let listing =
            Outcome::of(anywarp(&sandbox, "devices").env(harness::MACOS, macos)).success();
        assert!(
            listing.lines().any(|it| it.starts_with("metal") && it.contains(text)),
            "{listing}"
        );
    }
    assert!(sandbox.run("devices").success().contains("Metal needs macOS"));
}

fn buffers_and_their_addresses() {
    let device = device();
    for length in [0, 1, 60, 64, 1000] {
        let buffer = device.zeros::<i32>(length).unwrap();
        assert_eq!((buffer.address() % 256, buffer.to_vec().unwrap()), (0, vec![0; length]));
    }
    assert_error(device.zeros::<u8>(2 << 30), ErrorKind::OutOfMemory, "allocate");

    let module = device.load(Source::cuda(KERNELS)).unwrap();
    let (mut out, row) = (device.zeros::<i32>(2).unwrap(), device.upload(&[5, 6, 7, 8]).unwrap());
    out.write(&[1, 2]).unwrap();
    let (view, rows) = (out.address(), device.upload(&[row.address() + 4]).unwrap());
    launch(&module, "gather", once(), (Argument::value(&view), &rows)).unwrap();
    launch(&module, "append", once(), (&out, 3)).unwrap();
    launch(&module, "append", once(), (Argument::null(), 4)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [13, 8]);
    assert_eq!(module.read_global::<i32>("launches").unwrap(), [2]);

    let elsewhere = anywarp::Device::open("cpu").unwrap().zeros::<i32>(1).unwrap();
    let refused = launch(&module, "append", once(), (&elsewhere, 1));
    assert_error(refused, ErrorKind::InvalidArgument, "device");
}

fn streams_and_events_keep_order() {
    let device = device();
    let append = device.load(Source::cuda(KERNELS)).unwrap().kernel("append").unwrap();
    let [first, second] = [(); 2].map(|()| device.stream().unwrap());
    let [mut a, mut b] = [(); 2].map(|()| device.zeros::<i32>(1).unwrap());
    first.upload(vec![1], &mut a).unwrap();
    let start = first.record().unwrap();
    for digit in 2..=5 {
        // SAFETY: the kernel touches one element.
        unsafe { first.launch(&append, once(), (&a, digit)) }.unwrap();
    }
    let end = first.record().unwrap();
    second.wait_for(&end).unwrap();
    second.copy(&a, &mut b).unwrap();
    // SAFETY: as above.
    unsafe { second.launch(&append, once(), (&b, 6)) }.unwrap();
    assert_eq!(second.download(&b).unwrap().wait().unwrap(), [123_456]);
    assert!(end.has_happened().unwrap() && !end.time_since(&start).unwrap().is_zero());
    assert_eq!(a.to_vec().unwrap(), [12_345]);
}

fn a_fault_leaves_it_usable() {
    let device = device();
    let module = device.load(Source::cuda(KERNELS)).unwrap();
    let (out, later) = (device.zeros::<i32>(1).unwrap(), device.zeros::<i32>(1).unwrap());
    let failed = launch(&module, "guarded", Launch::new(1, 4), (&out, 1));
    assert_error(failed, ErrorKind::Fault, "thread (2,0,0)");
    launch(&module, "guarded", Launch::new(1, 4), (&out, 9)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [9]);

    let (stream, guarded) = (device.stream().unwrap(), module.kernel("guarded").unwrap());
    // SAFETY: the kernel touches one element.
    let queue = |out, value| unsafe { stream.launch(&guarded, once(), (out, value)) }.unwrap();
    queue(&out, 3);
    queue(&later, 4);
    assert_error(stream.synchronize(), ErrorKind::Fault, "!= 3");
    queue(&out, 5);
    assert_eq!([out.to_vec().unwrap(), later.to_vec().unwrap()], [[5], [0]]);
}

fn refuses_what_is_past_its_limits() {
    let device = device();
    let module = device.load(Source::cuda(KERNELS)).unwrap();
    let out = device.upload(&[(16 << 10) - 1]).unwrap();
    let tiled = |bytes| launch(&module, "tiled", once().shared_bytes(bytes), (&out,));
    assert_error(tiled((16 << 10) + 1), ErrorKind::InvalidLaunch, "32768");
    tiled(16 << 10).unwrap();
    assert_eq!(out.to_vec().unwrap(), [5]);
    let wide = launch(&module, "append", Launch::new(1 << 22, 1024), (&out, 1));
    assert_error(wide, ErrorKind::InvalidLaunch, "along a dimension");
}

fn a_bundle_needs_no_compiler() {
    let sandbox = Sandbox::new();
    sandbox
        .write("k.cu", "__global__ void k(int *out, int n) { *out = n; printf(\"%d\\n\", -n); }");
    sandbox.run("compile k.cu --target metal sm_90 -o k.awb").success();
    let mut run = anywarp(&sandbox, "run k.awb --device metal --kernel k --grid 1 --block 1");
    run.args(["--", "zeros:1", "7"]).env("ANYWARP_COMPILER", sandbox.path("missing"));
    assert_eq!(Outcome::of(run.env(harness::MACOS, "26")).success(), "-7\nout = [7]\n");
}

/// As docs/metal.md tells a Mac's owner to run it, on a few files.
fn passes_the_self_test() {
    let sandbox = Sandbox::new();
    let run = |options: &str| {
        let line = format!("selftest {options} aggregates.ll atomics_in_recursion.cu");
        Outcome::of(&mut anywarp(&sandbox, &line)).success()
    };
    run("--write-bundles bundles --target metal");
    for options in ["--device metal", "--device metal --bundles bundles"] {
        let report = run(options);
        for text in ["ok      aggregates.ll", "it has no recursion", " 0 failed"] {
            assert!(report.contains(text), "{report}");
        }
    }
}
