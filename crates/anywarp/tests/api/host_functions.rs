//! Plain C, C++ and IR, compiled for the host.

use std::ffi::{CStr, c_char, c_int};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use anywarp::{Argument, ErrorKind, Links, Module, Scalar, Source, ValueType};

use crate::support::{FILL, Sandbox, assert_error, cold_and_warm};

#[test]
fn each_language_is_called_with_a_checked_type_or_by_address() {
    type Scale = extern "C" fn(i32, f64) -> f64;
    let ir = "define double @f(i32 %n, double %x) {
        %m = sitofp i32 %n to double
        %y = fmul double %m, %x
        ret double %y
    }";
    cold_and_warm(|device, _| {
        for (source, name) in [
            (Source::c("double f(int n, double x) { return n * x; }"), "f"),
            (Source::cpp("namespace a { double f(int n, double x) { return n * x; } }"), "a::f"),
            (Source::llvm_ir(ir).for_host(), "f"),
        ] {
            let f = device.load(source).unwrap().function::<Scale>(name).unwrap();
            // SAFETY: it only multiplies, and `f` keeps the code loaded.
            unsafe {
                assert_eq!(f.call((-3, 0.5)).unwrap(), -1.5);
                let pointer = std::mem::transmute::<*const _, Scale>(f.address().unwrap());
                assert_eq!(pointer(4, 2.0), 8.0);
            }
        }
    });
}

#[test]
fn a_call_typed_at_run_time_fills_registers_and_the_stack() {
    let names = |kind: &str, letter| Vec::from_iter((0..10).map(|i| format!("{kind} {letter}{i}")));
    let pairs = names("short", 'n').into_iter().zip(names("float", 'x'));
    let parameters = Vec::from_iter(pairs.flat_map(|(n, x)| [n, x])).join(", ");
    let terms = Vec::from_iter((0..10).map(|i| format!("n{i} * (double)x{i}"))).join(" + ");
    let code = format!(
        "double dot({parameters}) {{ return {terms}; }}
         signed char first(signed char *p) {{ p[1] = 9; return p[0]; }}"
    );
    cold_and_warm(|device, _| {
        let module = device.load(Source::c(code.clone())).unwrap();
        let pair = |i: i16| [Argument::from(-i), Argument::from(f32::from(1i16 << i))];
        let arguments = Vec::from_iter((1..=10).flat_map(pair));
        let [dot, first] = ["dot", "first"].map(|name| module.untyped_function(name).unwrap());
        let mut bytes = device.upload(&[-2i8, 0]).unwrap();
        // SAFETY: `first` touches two bytes.
        unsafe {
            assert_eq!(dot.call(&arguments).unwrap().get(), Some(-18434.0f64));
            let result = first.call((&mut bytes,)).unwrap();
            assert_eq!(result.ty(), Some(ValueType::Scalar(Scalar::I8)));
            assert_eq!((result.get::<i8>(), result.bytes()), (Some(-2), &[0xfe][..]));
            assert_eq!((result.get::<u8>(), result.get::<[i8; 2]>()), (None, None));
            assert_error(first.call((1,)), ErrorKind::InvalidArgument, &["parameter 0"]);
        }
        assert_eq!(bytes.to_vec().unwrap(), [-2, 9]);
    });
}

#[test]
fn symbols_come_from_libraries_the_application_and_the_process() {
    static SEVEN: i32 = 7;
    extern "C" fn abs(_: c_int) -> c_int {
        1000
    }
    let code = "
        int snprintf(char *, unsigned long, const char *, ...), magnitude(int), twice(int);
        double cbrt(double);
        extern const int seven;
        void f(char *out, double x) {
            snprintf(out, 32, \"%.1f %d %d\", cbrt(x), magnitude(-1), twice(seven));
        }";
    let links = Links::new()
        .library(Source::cpp("extern \"C\" int twice(int x) { return 2 * x; }"))
        .host_function("magnitude", abs as extern "C" fn(c_int) -> c_int);
    // SAFETY: the code declares a `const int`, and the variable is static.
    let links = unsafe { links.host_address("seven", (&raw const SEVEN).cast()) };
    cold_and_warm(|device, _| {
        let module = device.load(Source::c(code).link(links.clone())).unwrap();
        let f = module.function::<unsafe extern "C" fn(*mut u8, f64)>("f").unwrap();
        let mut out = [0; 32];
        // SAFETY: it writes at most 32 bytes.
        unsafe { f.call((out.as_mut_ptr(), 27.0)) }.unwrap();
        assert_eq!(CStr::from_bytes_until_nul(&out).unwrap(), c"3.0 1000 14");
    });
}

#[test]
fn constructors_and_destructors_run_once_for_each_load() {
    static SAID: Mutex<String> = Mutex::new(String::new());
    unsafe extern "C" fn say(text: *const c_char) {
        // SAFETY: the code below passes string literals.
        *SAID.lock().unwrap() += unsafe { CStr::from_ptr(text) }.to_str().unwrap();
    }
    let code = r#"
        extern "C" void say(const char *);
        struct Loud {
            const char *last;
            Loud(const char *first, const char *last) : last(last) { say(first); }
            ~Loud() { say(last); }
        } a("a", "A"), b("b", "B");
        __attribute__((constructor(101))) static void early() { say("<"); }
        __attribute__((destructor(101))) static void late() { say(">"); }
        int count() { static Loud c("c", "C"); static int n; return ++n; }"#;
    let links = Links::new().host_function("say", say as unsafe extern "C" fn(*const c_char));
    let said = || std::mem::take(&mut *SAID.lock().unwrap());
    cold_and_warm(|device, _| {
        for closes in [false, true] {
            let module = device.load(Source::cpp(code).link(links.clone())).unwrap();
            let count = module.function::<extern "C" fn() -> i32>("count").unwrap();
            // SAFETY: it only counts.
            let call = || unsafe { count.call(()) };
            assert_eq!([call().unwrap(), call().unwrap()], [1, 2]);
            assert_eq!(said(), "<abc");
            if closes { device.clone().close() } else { module.unload() }.unwrap();
            assert_eq!(said(), "CBA>");
            assert_error(call(), ErrorKind::Closed, &["unloaded"]);
        }
    });
}

#[test]
fn wrong_types_names_and_languages_are_refused() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let code = "struct S { int a, b; }; int f(int x) { return x; } int f(S s) { return s.a; }";
    let module = device.load(Source::cpp(code)).unwrap();
    type Unary = extern "C" fn(u32) -> i32;
    module.function::<Unary>("_Z1fi").unwrap();
    let wrong = module.function::<extern "C" fn(f32) -> i32>("_Z1fi");
    assert_error(wrong, ErrorKind::InvalidArgument, &["int32 (int32)", "int32 (float32)"]);
    assert_error(
        module.function::<extern "C" fn(i32)>("_Z1fi"),
        ErrorKind::InvalidArgument,
        &["void"],
    );
    assert_error(module.function::<Unary>("f"), ErrorKind::UnknownSymbol, &["_Z1fi", "_Z1f1S"]);
    assert_error(module.function::<Unary>("g"), ErrorKind::UnknownSymbol, &["`g`"]);
    assert_error(module.function::<Unary>("_Z1f1S"), ErrorKind::Unsupported, &["int (S)"]);
    assert!(!module.untyped_function("_Z1f1S").unwrap().address().unwrap().is_null());

    assert_error(module.read_global::<u8>("v"), ErrorKind::Unsupported, &["`v`", "host code"]);

    let undefined = Source::cpp("namespace n { int gone(int); } int f() { return n::gone(1); }");
    assert_error(device.load(undefined), ErrorKind::InvalidSource, &["source.cpp", "n::gone(int)"]);
    assert_error(
        device.load(Source::cuda(FILL).for_host()),
        ErrorKind::Unsupported,
        &["device code"],
    );
}

/// A module whose function `f` and whose destructor call these.
fn calling_back(in_f: extern "C" fn(), in_destructor: extern "C" fn()) -> Source {
    let code = "
        void in_f(void), in_destructor(void);
        void f(void) { in_f(); }
        __attribute__((destructor)) static void last(void) { in_destructor(); }";
    let links = Links::new().host_function("in_f", in_f);
    Source::c(code).link(links.host_function("in_destructor", in_destructor))
}

#[test]
fn unloading_and_closing_wait_for_another_threads_call_unload_or_drop() {
    static STARTED: AtomicBool = AtomicBool::new(false);
    static DESTROYED: AtomicBool = AtomicBool::new(false);
    extern "C" fn linger() {
        STARTED.store(true, SeqCst);
        // Only gives a missing wait the time to show.
        thread::sleep(Duration::from_millis(50));
    }
    extern "C" fn destroy() {
        linger();
        DESTROYED.store(true, SeqCst);
    }
    let call: fn(Module) = |module| {
        // SAFETY: it only calls `linger`.
        unsafe { module.function::<extern "C" fn()>("f").unwrap().call(()) }.unwrap();
    };
    let unload: fn(Module) = |module| module.unload().unwrap();
    let sandbox = Sandbox::new();
    for (other, closes) in [(call, false), (call, true), (unload, false), (drop, true)] {
        let device = sandbox.device();
        let module = device.load(calling_back(linger, destroy)).unwrap();
        let ours = (!closes).then(|| module.clone());
        let other = thread::spawn(move || other(module));
        while !STARTED.load(SeqCst) {
            thread::yield_now();
        }
        ours.map_or_else(|| device.close(), Module::unload).unwrap();
        assert!(DESTROYED.swap(false, SeqCst));
        other.join().unwrap();
        STARTED.store(false, SeqCst);
    }
}

#[test]
fn a_call_that_unloads_its_own_module_is_followed_by_the_destructors() {
    static MODULE: Mutex<Option<Module>> = Mutex::new(None);
    static EVENTS: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    extern "C" fn unload() {
        MODULE.lock().unwrap().take().unwrap().unload().unwrap();
        EVENTS.lock().unwrap().push("unloaded");
    }
    extern "C" fn destroy() {
        EVENTS.lock().unwrap().push("destroyed");
    }
    let sandbox = Sandbox::new();
    let module = sandbox.device().load(calling_back(unload, destroy)).unwrap();
    let f = module.function::<extern "C" fn()>("f").unwrap();
    *MODULE.lock().unwrap() = Some(module);
    // SAFETY: it only calls `unload`.
    unsafe { f.call(()) }.unwrap();
    assert_eq!(*EVENTS.lock().unwrap(), ["unloaded", "destroyed"]);
}
