//! `printf`, `assert` and the heap, and the cached library that provides them.

use std::collections::BTreeSet;
use std::io;

use anywarp::{Cache, Device, Emit, ErrorKind, FaultKind, Launch, Source};

use crate::support::{
    Capture, FILL, Sandbox, assert_error, child_message, cold_and_warm, cold_and_warm_with, kernel,
    open, rerun, run,
};

const COUNT: &str = r#"
    __global__ void count(int bad) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        printf("%s %05d of block %u\n", i % 2 ? "odd" : "even", i, blockIdx.x);
        assert(i != bad);
    }"#;

fn line(i: u32, block: u32) -> String {
    format!("{} {i:05} of block {}", ["even", "odd"][i as usize % 2], i / block)
}

#[test]
fn every_threads_line_arrives_whole_and_once() {
    cold_and_warm(|device, printed| {
        let count = kernel(device, Source::cuda(COUNT), "count");
        for _ in 0..2 {
            run(&count, Launch::new(100, 100), (-1,)).unwrap();
            let mut lines: Vec<_> = printed.take().lines().map(String::from).collect();
            lines.sort();
            assert!(
                lines == Vec::from_iter(BTreeSet::from_iter((0..10_000).map(|i| line(i, 100))))
            );
        }
    });
}

#[test]
fn launches_from_streams_and_threads_lose_no_line() {
    let (sandbox, printed) = (Sandbox::new(), Capture::default());
    let device = open(printed.attach(sandbox.options()));
    let count = kernel(&device, Source::cuda(COUNT), "count");
    let (stream, launch) = (device.stream().unwrap(), Launch::new(3, 10));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| (0..50).for_each(|_| run(&count, launch, (-1,)).unwrap()));
        }
        // SAFETY: the kernel touches no memory.
        (0..50).for_each(|_| unsafe { stream.launch(&count, launch, (-1,)) }.unwrap());
    });
    stream.synchronize().unwrap();
    let text = printed.take();
    assert_eq!(text.lines().count(), 200 * 30);
    assert!((0..30).all(|i| text.lines().filter(|it| *it == line(i, 10)).count() == 200));
}

#[test]
fn overflow_is_counted_and_the_next_launch_starts_afresh() {
    cold_and_warm_with(
        |options| options.printf_bytes(1000),
        |device, printed| {
            let count = kernel(device, Source::cuda(COUNT), "count");
            run(&count, Launch::new(500, 2), (-1,)).unwrap();
            let text = printed.take();
            let (kept, warning) = text.trim_end().rsplit_once('\n').unwrap();
            assert!(kept.lines().all(|kept| (0..1000).any(|i| kept == line(i, 2))), "{kept}");
            let lost = 1000 - kept.lines().count();
            let expected = "calls were lost, because the buffer of 1000 bytes was full";
            assert_eq!(warning, format!("! printf overflow: {lost} {expected}"));
            run(&count, Launch::new(1, 2), (-1,)).unwrap();
            assert_eq!(printed.take().len(), line(0, 2).len() + line(1, 2).len() + 2);
        },
    );
}

#[test]
fn long_and_short_calls_fill_the_buffer_in_order_and_nothing_follows_a_lost_one() {
    const LINES: &str = r#"
        __global__ void lines(const char *text, int a, int b, int c) {
            printf("%.*s\n", a, text), printf("%.*s\n", b, text), printf("%.*s\n", c, text);
        }"#;
    let (sandbox, printed) = (Sandbox::new(), Capture::default());
    let device = open(printed.attach(sandbox.options().printf_bytes(3000)));
    let lines = kernel(&device, Source::cuda(LINES), "lines");
    let text = device.upload(&[b'x' as i8; 4000]).unwrap();
    // A call takes 31 bytes besides its text, and those above 1 KiB reserve their room another way.
    for (lengths @ [a, b, c], kept) in [
        ([5, 2000, 902], 3),
        ([5, 902, 2000], 3),
        ([5, 2000, 903], 2),
        ([5, 903, 2000], 2),
        ([2000, 2000, 1], 1),
        ([2500, 900, 1], 1),
        ([4000, 1, 1], 0),
    ] {
        run(&lines, Launch::new(1, 1), (&text, a, b, c)).unwrap();
        let output = printed.take();
        let found = output.lines().filter(|it| !it.starts_with('!')).map(|it| it.len() as i32);
        assert_eq!(Vec::from_iter(found), lengths[..kept], "{lengths:?}");
        assert_eq!(output.contains(&format!("overflow: {} call", 3 - kept)), kept < 3, "{output}");
    }
}

#[test]
fn a_failed_assertion_gives_its_place_and_what_was_printed() {
    cold_and_warm(|device, printed| {
        let count = kernel(device, Source::cuda(COUNT).path("é.cu"), "count");
        let error = run(&count, Launch::new(3, 40), (117,)).unwrap_err();
        let fault = error.fault().unwrap().clone();
        assert_eq!(
            (fault.kind, fault.block, fault.thread),
            (FaultKind::Assertion, [2, 0, 0], [37, 0, 0])
        );
        assert_eq!(fault.location.unwrap().to_string(), "é.cu:5");
        assert!(error.to_string().contains("failed the assertion `i != bad`"), "{error}");
        assert!(printed.take().contains(&line(117, 40)));
        run(&count, Launch::new(1, 40), (117,)).unwrap();
        assert_eq!(printed.take().lines().count(), 40);
    });
}

#[test]
fn without_a_sink_text_and_warnings_go_to_standard_output() {
    if child_message().is_none() {
        let output = rerun("print").output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{text}");
        return assert!(text.contains("7 %d\n[anywarp: printf's `%d` has no argument"), "{text}");
    }
    let sandbox = Sandbox::new();
    let source = Source::cuda(r#"__global__ void k() { printf("%d %d\n", 7); }"#);
    run(&kernel(&sandbox.device(), source, "k"), Launch::new(1, 1), ()).unwrap();
}

#[test]
fn a_failing_or_panicking_sink_fails_the_launch() {
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().on_print(|_| Err(io::Error::other("no ink"))));
    let count = kernel(&device, Source::cuda(COUNT), "count");
    assert_error(run(&count, Launch::new(1, 1), (-1,)), ErrorKind::Io, &["no ink"]);
    assert_error(run(&count, Launch::new(1, 1), (0,)), ErrorKind::Fault, &["assertion"]);

    let device = open(sandbox.options().on_print(|_| panic!("on purpose")));
    let (count, stream) = (kernel(&device, Source::cuda(COUNT), "count"), device.stream().unwrap());
    // SAFETY: the kernel touches no memory.
    unsafe { stream.launch(&count, Launch::new(1, 1), (-1,)) }.unwrap();
    assert_error(stream.synchronize(), ErrorKind::Internal, &["panicked"]);
}

#[test]
fn the_heap_has_the_size_that_was_asked_for_and_no_code_depends_on_it() {
    let source = "
        __global__ void fits(size_t bytes, int *out) {
            volatile char *p = (char *)malloc(bytes);
            if (p) p[bytes - 1] = 1;
            *out = p != nullptr;
            free((void *)p);
        }";
    let sandbox = Sandbox::new();
    for (is_warm, heap) in [(false, 1usize << 16), (true, 64 << 20)] {
        let device = open(sandbox.options().heap_bytes(heap));
        let fits = kernel(&device, Source::cuda(source), "fits");
        let mut out = device.zeros::<i32>(1).unwrap();
        for (bytes, expected) in [(heap, 1), (2 * heap, 0), (usize::MAX, 0), (heap, 1)] {
            run(&fits, Launch::new(1, 1), (bytes, &mut out)).unwrap();
            assert_eq!(out.to_vec().unwrap(), [expected], "{bytes} of {heap}");
        }
        assert_eq!(device.compiler().compilations() == 0, is_warm);
    }
    let too_large = Device::open_with("cpu", &sandbox.options().heap_bytes(usize::MAX));
    assert_error(too_large, ErrorKind::InvalidOption, &["heap", "16 GiB"]);
}

#[test]
fn the_library_is_built_once_and_only_when_it_is_needed() {
    let sandbox = Sandbox::new();
    let cache = Cache::open(&sandbox.options()).unwrap();
    let compilations = |source: Source, name| {
        let device = sandbox.device();
        kernel(&device, source, name).prepare(Launch::new(1, 1)).unwrap();
        device.compiler().compilations()
    };
    let printing = |variant: &str| {
        compilations(Source::cuda(COUNT).define("V", variant).path(variant), "count")
    };
    assert_eq!(compilations(Source::cuda(FILL), "fill"), 2);
    assert_eq!(cache.stats().unwrap().libraries, 0);
    assert_eq!([printing("a"), printing("b"), printing("b")], [3, 2, 0]);
    assert_eq!(cache.clear().unwrap().libraries, 1);
    assert_eq!(printing("c"), 3);
}

#[test]
fn a_kernel_that_uses_no_runtime_feature_has_no_trace_of_it() {
    let sandbox = Sandbox::new();
    let code = |source: String| {
        let program = sandbox.compiler().build(Source::cuda(source)).unwrap();
        let code = program.compile(&"cpu".parse().unwrap(), Some("fill"), Emit::Assembly).unwrap();
        String::from_utf8(code.code).unwrap()
    };
    let alone = code(FILL.into());
    assert!(["printf", "malloc", "assert", "heap"].iter().all(|word| !alone.contains(word)));
    let neighbour = "__global__ void grab(void **p) { *p = malloc(4); }";
    assert_eq!(code(format!("{FILL}{COUNT}{neighbour}")), alone);
}
