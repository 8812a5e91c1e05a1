//! What checking does across launches, buffers and bundles. `anywarp-cli/tests/checked` has the
//! kinds of bug.

use std::sync::{Arc, Mutex};

use anywarp::{
    Arguments, BundleOptions, Device, ErrorKind, FindingKind, Launch, Module, Printed, Source,
    Target,
};

use crate::support::{FILL, Sandbox, open};

fn launch<'a>(
    module: &Module,
    name: &str,
    blocks: u32,
    arguments: impl Arguments<'a>,
) -> anywarp::Result<()> {
    // SAFETY: the launch is checked.
    unsafe { module.kernel(name)?.launch(Launch::new(blocks, 4), arguments) }
}

fn kinds(result: anywarp::Result<()>) -> Vec<FindingKind> {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Check, "{error}");
    error.findings().iter().map(|finding| finding.kind()).collect()
}

#[test]
fn a_bad_access_is_described_and_not_performed() {
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().check(true));
    let module = device.load(Source::cuda(FILL)).unwrap();
    let mut host = [7_i32; 4];
    // SAFETY: the array outlives the buffer.
    let half = unsafe { device.adopt_buffer::<i32>(host.as_mut_ptr() as u64, 2) }.unwrap();
    let error = launch(&module, "fill", 1, (&half,)).unwrap_err();
    let [finding] = error.findings() else { panic!("{error}") };
    assert_eq!((finding.kind(), finding.count()), (FindingKind::OutOfBounds, 2));
    assert_eq!(
        (finding.location().unwrap().line, finding.block(), finding.thread()),
        (5, [0; 3], [2, 0, 0])
    );
    assert!(error.to_string().contains(&finding.to_string()));
    drop(half);
    assert_eq!(host, [0, 1, 7, 7]);
    launch(&module, "fill", 1, (&device.zeros::<i32>(4).unwrap(),)).unwrap();
}

#[test]
fn pointers_are_followed_from_one_launch_to_the_next() {
    let source = "
        __device__ int *kept;
        __global__ void keep(int *buffer) { if (!threadIdx.x) kept = buffer ? buffer : new int[4]; }
        __global__ void use() { kept[threadIdx.x] = 1; }
        __global__ void release() { if (!threadIdx.x) delete[] kept; }";
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().check(true));
    let module = device.load(Source::cuda(source)).unwrap();
    let buffer = device.zeros::<i32>(4).unwrap();
    launch(&module, "keep", 1, (&buffer,)).unwrap();
    launch(&module, "use", 1, ()).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [1; 4]);
    drop(buffer);
    assert_eq!(kinds(launch(&module, "use", 1, ())), [FindingKind::OutOfBounds]);

    launch(&module, "keep", 1, (anywarp::Argument::null(),)).unwrap();
    launch(&module, "use", 1, ()).unwrap();
    launch(&module, "release", 1, ()).unwrap();
    assert_eq!(kinds(launch(&module, "use", 1, ())), [FindingKind::UseAfterFree]);
    assert_eq!(kinds(launch(&module, "release", 1, ())), [FindingKind::DoubleFree]);
}

#[test]
fn one_buffer_passed_twice_can_race_with_itself() {
    let source = "__global__ void shift(const int *in, int *out) { out[threadIdx.x] = in[3 - threadIdx.x] + 1; }";
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().check(true));
    let module = device.load(Source::cuda(source)).unwrap();
    let (a, b) = (device.zeros::<i32>(4).unwrap(), device.zeros::<i32>(4).unwrap());
    launch(&module, "shift", 1, (&a, &b)).unwrap();
    assert_eq!(kinds(launch(&module, "shift", 1, (&a, &a))), [FindingKind::Race]);
}

#[test]
fn the_rehearsal_in_reverse_order_leaves_no_trace() {
    let source = r#"
        __device__ int count;
        __global__ void order(int *out) {
            if (!threadIdx.x) printf("%d", blockIdx.x), out[atomicAdd(&count, 1)] += blockIdx.x;
        }"#;
    let (sandbox, printed) = (Sandbox::new(), Arc::new(Mutex::new(String::new())));
    let sink = Arc::clone(&printed);
    let device = open(sandbox.options().check(true).on_print(move |it| {
        *sink.lock().unwrap() += match it {
            Printed::Text(text) => std::str::from_utf8(text).unwrap(),
            Printed::Warning(warning) if warning.contains("order of blocks") => " warned",
            other => panic!("{other:?}"),
        };
        Ok(())
    }));
    let (module, out) =
        (device.load(Source::cuda(source)).unwrap(), device.upload(&[10; 3]).unwrap());
    launch(&module, "order", 3, (&out,)).unwrap();
    assert_eq!(out.to_vec().unwrap(), [10, 11, 12]);
    assert_eq!(module.read_global::<i32>("count").unwrap(), [3]);
    assert_eq!(*printed.lock().unwrap(), "012 warned");
}

#[test]
fn a_bundle_is_checked_through_its_ir_and_never_runs_unchecked() {
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().check(true));
    let out = device.zeros::<i32>(3).unwrap();
    let run = |with_ir| {
        let options = BundleOptions::new(["cpu".parse::<Target>().unwrap()]).ir(with_ir);
        let bundle = device.compiler().bundle(Source::cuda(FILL).debug(true), &options).unwrap();
        launch(&device.load(Source::bundle(bundle.code)).unwrap(), "fill", 1, (&out,))
    };
    assert_eq!(kinds(run(true)), [FindingKind::OutOfBounds]);
    let error = run(false).unwrap_err();
    assert!(
        error.to_string().contains("cannot check") && error.to_string().contains("no IR"),
        "{error}"
    );
}

#[test]
fn only_the_cpu_checks() {
    let options = Sandbox::new().options().check(true);
    assert_eq!(Device::best_with(&options).unwrap().name(), "cpu");
    assert_eq!(Device::open_with("cuda", &options).unwrap_err().kind(), ErrorKind::Unsupported);
}
