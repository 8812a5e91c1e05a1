//! Constructors, destructors, unloading and closing.

use anywarp::{Device, ErrorKind, FaultKind, Launch, Module, Source};

use crate::support::{
    Capture, Sandbox, assert_error, assert_passes, child_message, cold_and_warm, open, rerun,
    run_once,
};

const PRELUDE: &str = r#"
    struct Loud {
        const char *name;
        __device__ Loud(const char *name) : name(name) { printf("+%s ", name); }
        __device__ ~Loud() { printf("-%s ", name); }
    };
    #define BEFORE(N, BODY) __attribute__((constructor(N))) __device__ void before##N() { BODY; }
    #define AFTER(N, BODY) __attribute__((destructor(N))) __device__ void after##N() { BODY; }
"#;

fn source(code: &str) -> Source {
    Source::cuda(format!(r#"{PRELUDE}{code} __global__ void k() {{ printf("k "); }}"#))
}

type Ending = fn(&Device, Module) -> anywarp::Result<()>;

/// The last closes the device, so that it can follow the others.
const ENDINGS: [Ending; 3] = [
    |_, module| module.unload(),
    |_, module| {
        drop(module);
        Ok(())
    },
    |device, _module| device.clone().close(),
];

#[track_caller]
fn assert_order(source: Source, at_load: &str, at_end: &str) {
    cold_and_warm(|device, printed| {
        for end in ENDINGS {
            let module = device.load(source.clone()).unwrap();
            assert_eq!(printed.take(), at_load);
            (0..2).for_each(|_| run_once(&module, "k", ()).unwrap());
            assert_eq!(printed.take(), "k k ");
            end(device, module).unwrap();
            assert_eq!(printed.take(), at_end);
        }
        device.clone().close().unwrap();
        assert_eq!(printed.take(), "");
    });
}

#[test]
fn none() {
    assert_order(source(""), "", "");
}

#[test]
fn one_object() {
    assert_order(source(r#"__device__ Loud a("a");"#), "+a ", "-a ");
}

#[test]
fn a_lone_constructor_and_a_lone_destructor() {
    assert_order(source(r#"BEFORE(200, printf("200 "))"#), "200 ", "");
    assert_order(source(r#"AFTER(200, printf("200 "))"#), "", "200 ");
}

#[test]
fn several_run_by_priority_across_libraries_and_end_in_reverse() {
    let main = r#"
        __device__ Loud a("a"), b("b");
        BEFORE(300, printf("+300 ")) AFTER(300, printf("-300 "))
        BEFORE(101, printf("+101 ")) AFTER(101, printf("-101 "))"#;
    let library = format!(r#"{PRELUDE} BEFORE(200, printf("+200 ")) AFTER(200, printf("-200 "))"#);
    let source = source(main).link(Source::cuda(library).path("library.cu"));
    assert_order(source, "+101 +200 +300 +a +b ", "-b -a -300 -200 -101 ");
}

#[test]
fn llvms_own_lists_are_run() {
    let ir = r#"
        @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
          [{ i32, ptr, ptr } { i32 9, ptr @two, ptr null },
           { i32, ptr, ptr } { i32 3, ptr @one, ptr null }]
        @llvm.global_dtors = appending global [2 x { i32, ptr, ptr }]
          [{ i32, ptr, ptr } { i32 3, ptr @one, ptr null },
           { i32, ptr, ptr } { i32 9, ptr @two, ptr null }]
        declare void @say(i32)
        define internal void @one() { call void @say(i32 1) ret void }
        define internal void @two() { call void @say(i32 2) ret void }"#;
    let say = source(r#"extern "C" __device__ void say(int n) { printf("%d ", n); }"#);
    assert_order(say.link(Source::llvm_ir(ir)), "1 2 ", "2 1 ");
}

#[test]
fn closing_unloads_the_latest_module_first_and_a_kernel_keeps_its_module() {
    cold_and_warm(|device, printed| {
        let load =
            |name| device.load(source(&format!(r#"__device__ Loud it("{name}");"#))).unwrap();
        let k = load("a").kernel("k").unwrap();
        let (_b, _c) = (load("b"), load("c"));
        assert_eq!(printed.take(), "+a +b +c ");
        let stream = device.stream().unwrap();
        // SAFETY: the kernel touches no memory.
        unsafe { stream.launch(&k, Launch::new(1, 1), ()) }.unwrap();
        device.clone().close().unwrap();
        assert_eq!(printed.take(), "k -c -b -a ");
        assert_error(k.prepare(Launch::new(1, 1)), ErrorKind::Closed, &["closed"]);
    });
}

#[test]
fn a_failed_constructor_fails_the_load_and_nothing_more_runs() {
    cold_and_warm(|device, printed| {
        let code =
            r#"BEFORE(101, printf("first ")) BEFORE(102, assert(1 > 2)) __device__ Loud a("a");"#;
        let words = ["source.cu:9: a constructor failed the assertion `1 > 2`"];
        assert_error(device.load(source(code)), ErrorKind::Fault, &words);
        run_once(&device.load(source("")).unwrap(), "k", ()).unwrap();
        device.clone().close().unwrap();
        assert_eq!(printed.take(), "first k ");
    });
}

#[test]
fn failed_destructors_are_reported_and_the_others_still_run() {
    let code = r#"
        AFTER(105, printf("5 ")) AFTER(104, assert(4 < 0)) AFTER(103, printf("3 "))
        AFTER(102, __trap()) AFTER(101, printf("1 "))"#;
    let [unload, forget, close] = ENDINGS;
    cold_and_warm(|device, printed| {
        let check = |result: anywarp::Result<()>, times: usize| {
            let error = result.unwrap_err();
            assert_eq!(error.fault().unwrap().kind, FaultKind::Assertion);
            for failure in ["a destructor failed the assertion `4 < 0`", "a destructor hit a trap"]
            {
                assert_eq!(error.to_string().matches(failure).count(), times, "{error}");
            }
            assert_eq!(printed.take(), "5 3 1 ".repeat(times));
        };
        let load = || device.load(source(code)).unwrap();
        check(unload(device, load()), 1);
        forget(device, load()).unwrap();
        check(close(device, load()), 2);
    });
}

#[test]
fn an_object_that_a_constructor_allocated_takes_virtual_calls() {
    let code = r#"
        struct Shape { __device__ virtual int sides() = 0; __device__ virtual ~Shape() {} };
        struct Square : Shape {
            __device__ int sides() override { return 4; }
            __device__ ~Square() { printf("gone"); }
        };
        struct Owner { Shape *shape = new Square; __device__ ~Owner() { delete shape; } };
        __device__ Owner owner;
        __device__ int sides;
        __global__ void ask() { sides = owner.shape->sides(); }"#;
    cold_and_warm(|device, printed| {
        let module = device.load(source(code)).unwrap();
        run_once(&module, "ask", ()).unwrap();
        assert_eq!(module.read_global::<i32>("sides").unwrap(), [4]);
        module.unload().unwrap();
        assert_eq!(printed.take(), "gone");
    });
}

#[test]
fn a_forked_child_runs_no_destructor_and_waits_for_no_stream() {
    if child_message().is_none() {
        return assert_passes(&mut rerun("fork"));
    }
    let (sandbox, printed) = (Sandbox::new(), Capture::default());
    let device = open(printed.attach(sandbox.options()));
    let module = device.load(source(r#"__device__ Loud a("a");"#)).unwrap();
    let (stream, mut buffer) = (device.stream().unwrap(), device.zeros(1).unwrap());
    stream.upload(vec![1], &mut buffer).unwrap();
    stream.synchronize().unwrap();
    // SAFETY: the child needs only the allocator, which the C library keeps usable across a fork.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let passed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let uses = [stream.synchronize(), stream.upload(vec![2], &mut buffer)];
            for result in uses.into_iter().chain([module.clone().unload(), device.clone().close()])
            {
                assert_error(result, ErrorKind::Forked, &["forked"]);
            }
            drop((stream, module, buffer, device));
            assert_eq!(printed.take(), "+a ");
        }));
        // SAFETY: this leaves without running the parent's destructors a second time.
        unsafe { libc::_exit(passed.is_err().into()) };
    }
    let mut status = -1;
    // SAFETY: the pointer is to a live integer.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    device.close().unwrap();
    assert_eq!(printed.take(), "+a -a ");
}

/// The bytes that `malloc` has given out, and the numbers of mapped pages, mappings, file
/// descriptors and threads.
fn footprint() -> [usize; 5] {
    let read = |path| std::fs::read_to_string(path).unwrap();
    let count = |path| std::fs::read_dir(path).unwrap().count();
    let pages = read("/proc/self/statm").split(' ').next().unwrap().parse().unwrap();
    let mappings = read("/proc/self/maps").lines().count();
    // SAFETY: it has no preconditions.
    let heap = unsafe { libc::mallinfo2() };
    [heap.uordblks + heap.hblkhd, pages, mappings, count("/proc/self/fd"), count("/proc/self/task")]
}

#[test]
fn a_thousand_cycles_leave_memory_mappings_and_descriptors_flat() {
    // The other tests' threads would disturb the counts.
    if child_message().is_none() {
        return assert_passes(rerun("alone").env("MALLOC_ARENA_MAX", "1"));
    }
    let (sandbox, printed) = (Sandbox::new(), Capture::default());
    let device = open(printed.attach(sandbox.options()));
    let good = source(r#"__device__ Loud a("a"); __device__ int *leaked = new int[1000];"#);
    let bad = source("BEFORE(101, assert(!malloc(1000)))");
    let host = Source::cpp(
        "static int *p = new int(7); struct D { ~D() { delete p; } } d; int f() { return *p; }",
    );
    let cycle = |round: usize| {
        let module = device.load(good.clone()).unwrap();
        let (k, stream) = (module.kernel("k").unwrap(), device.stream().unwrap());
        // SAFETY: the kernel touches no memory.
        unsafe { stream.launch(&k, Launch::new(2, 1), ()) }.unwrap();
        run_once(&module, "k", ()).unwrap();
        drop(k);
        ENDINGS[round % 2](&device, module).unwrap();
        assert_eq!(printed.take(), "+a k k k -a ");
        assert_error(device.load(bad.clone()), ErrorKind::Fault, &["constructor"]);
        let f = device.load(host.clone()).unwrap().function::<extern "C" fn() -> i32>("f").unwrap();
        // SAFETY: it reads what its constructor allocated.
        assert_eq!(unsafe { f.call(()) }.unwrap(), 7);
    };
    (0..20).for_each(cycle);
    let before = footprint();
    (0..1000).for_each(cycle);
    let after = footprint();
    // Less than the smallest allocation in each cycle; a thread may still be on its way out.
    let slack = [16_000, 256, 4, 0, 1];
    assert!((0..5).all(|at| after[at] <= before[at] + slack[at]), "{before:?} became {after:?}");
}
