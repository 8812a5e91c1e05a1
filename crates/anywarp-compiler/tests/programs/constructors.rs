//! Global constructors and destructors.

use crate::support::*;

const NOISY: &str = r#"struct Noisy {
      const char *name;
      __device__ Noisy(const char *name) : name(name) { printf("+%s ", name); }
      __device__ ~Noisy() { printf("-%s ", name); assert(*name != '!'); }
    };
    template <class T> struct Holder { static __device__ Noisy shared; };
    template <class T> __device__ Noisy Holder<T>::shared("template");
    "#;

#[test]
fn nothing_to_run_gives_no_kernel() {
    let empty = "struct E { int n; __device__ E() {} __device__ ~E() {} }; __device__ E e[3];";
    for source in ["__device__ int n = 3;", empty] {
        let unit = unit(&job("k.cu", source));
        assert_eq!((unit.constructor, unit.destructor, unit.state.globals.len()), (None, None, 1));
    }
}

#[test]
fn one_of_either_kind_runs_alone() {
    let source =
        |kind| format!("__attribute__(({kind})) __device__ void f() {{ printf(\"once\"); }}");
    let first = Loaded::new(&job("k.hip", source("constructor")));
    ok(first.construct());
    assert_eq!((first.printed(), &first.unit.destructor), ("once".into(), &None));

    let last = Loaded::new(&job("k.cu", source("destructor")));
    ok(last.destruct().and_then(|()| last.destruct()));
    assert_eq!((last.printed(), &last.unit.constructor), ("once".into(), &None));
}

#[test]
fn priorities_order_them_across_files_and_destructors_go_backwards() {
    let main = r#"__device__ Noisy a("a"), pair[2] = {"b", "c"};
        __device__ Noisy early __attribute__((init_priority(150))) ("early");
        __attribute__((constructor(200))) static __device__ void f() { printf("+200 "); }
        __attribute__((destructor(200))) static __device__ void g() { printf("-200 "); }
        __attribute__((destructor)) static __device__ void h() { printf("-last "); }
        __device__ const char *use() { return Holder<int>::shared.name; }"#;
    let other = r#"static __device__ Noisy a("library");
        __attribute__((constructor(300))) static __device__ void f() { printf("+300 "); }
        __attribute__((destructor(300))) static __device__ void g() { printf("-300 "); }
        __device__ const char *use_too() { return Holder<int>::shared.name; }"#;
    let ir = r#"@text = private constant [6 x i8] c"+101 \00"
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 101, ptr @0, ptr null}]
        declare i32 @printf(ptr, ...)
        define internal void @0() { call i32 (ptr, ...) @printf(ptr @text) ret void }"#;
    let libraries = [library("other.cu", [NOISY, other].concat()), library("ir.ll", ir)];
    let loaded = Loaded::new(&linked(job("k.cu", [NOISY, main].concat()), libraries));
    ok(loaded.construct());
    assert_eq!(loaded.printed(), "+101 +early +200 +300 +template +library +a +b +c ");
    ok(loaded.destruct());
    assert_eq!(loaded.printed(), "-c -b -a -library -template -early -last -300 -200 ");
}

#[test]
fn the_other_destructors_run_after_one_fails() {
    let source = r#"__device__ Noisy a("a"), bad("!"), c("c");
        __device__ int deep(int n) { return n < 0 ? 0 : deep(n + 1) ^ deep(n + 2) * 3; }
        __device__ int depth;
        __attribute__((destructor(300))) __device__ void overflows() { depth = deep(depth); }
        __attribute__((destructor(200))) __device__ void last() { printf("last"); }"#;
    let loaded = Loaded::new(&job("k.cu", [NOISY, source].concat()));
    ok(loaded.construct());
    assert_has(&loaded.destruct().unwrap_err(), "*name != '!'");
    assert_has(&loaded.destruct().unwrap_err(), "stack overflow");
    ok(loaded.destruct());
    assert_eq!(loaded.printed(), "+a +! +c -c -! -a last");
}

#[test]
fn a_constructor_may_allocate_and_build_an_object_with_virtual_functions() {
    let source = "struct Shape { __device__ virtual int area() = 0; };
        struct Square : Shape {
          int *side;
          __device__ Square(int n) : side(new int(n)) {}
          __device__ int area() override { return *side * *side; }
        };
        __device__ Square square(3);
        __device__ Shape *shapes[] = {&square, new Square(4)};
        __constant__ int doubled = 2 * shapes[1]->area();
        __global__ void k(long *out) { out[0] = shapes[0]->area(), out[1] = doubled; }";
    let loaded = Loaded::new(&job("k.cu", source));
    ok(loaded.construct());
    assert_eq!(loaded.run("k"), [9, 32]);
    assert_eq!(loaded.unit.runtime_users, [1]);
}

#[test]
fn a_destructor_may_be_a_pointer_but_one_call_registers_only_one() {
    let source = r#"extern "C" __device__ int __cxa_atexit(void (*)(void *), void *, void *);
        __device__ void say(void *text) { printf("%s", text); }
        __device__ void (*chosen)(void *) = say;
        __global__ void k() { __cxa_atexit(chosen, (void *)"bye", nullptr); }"#;
    let loaded = Loaded::new(&job("k.cu", source));
    loaded.run::<0>("k");
    assert_has(&loaded.try_run("k", [1, 1], &mut []).unwrap_err(), "k.cu:4:");
    ok(loaded.destruct());
    assert_eq!(loaded.printed(), "bye");
}

#[test]
fn a_constructor_may_use_barriers_and_warp_operations() {
    let source = "__device__ int votes = (__syncthreads(), __ballot_sync(1, true));
        __global__ void k(long *out) { *out = votes; }";
    let loaded = Loaded::new(&job("k.cu", source));
    ok(loaded.construct());
    assert_eq!(loaded.run("k"), [1]);
}
