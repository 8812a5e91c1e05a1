//! `const` variables whose values are known only at run time.

use anywarp_core::Access;

use crate::support::*;

#[test]
fn a_const_device_variable_is_constructed_and_stays_read_only() {
    let source = "__device__ int f() { return 2; }
        struct S { int v; __device__ S() : v(f() + 1) {} };
        __device__ const int a = f() + 5;
        __constant__ const int b = f();
        __device__ const S s;
        static __device__ int *const p = new int(4);
        template <int N> __device__ const int t = f() * N;
        const long wide = (1u << 32) - 1;
        __global__ void k(long *out) {
          out[0] = a, out[1] = b, out[2] = s.v, out[3] = *p, out[4] = t<3>, out[5] = wide;
        }";
    for path in ["k.cu", "k.hip"] {
        let loaded = Loaded::new(&job(path, source));
        ok(loaded.construct());
        assert_eq!(loaded.run("k"), [7, 2, 3, 4, 6, 0xFFFF_FFFF]);
        let a = loaded.unit.state.globals.iter().find(|it| it.name == "a").unwrap();
        assert_eq!(a.access, Access::ReadOnly);
    }
}

#[test]
fn a_constexpr_function_shifts_as_any_other_does() {
    let source = "struct S { unsigned bits; };
        constexpr unsigned mask(int w) { return (1u << w) - 1; }
        constexpr S make(int w) { unsigned n = 1; n <<= w++; return {n - 1 - (w - 33)}; }
        template <class... T> constexpr unsigned sum(T... w) { return ((1u << w) + ...); }
        static_assert(mask(4) == 15 && sum(0, 1, 2) == 7);
        __device__ unsigned global = mask(32);
        __global__ void k(long *out) {
          const unsigned own = mask(32), total = sum(0, 32, 2);
          unsigned table[2] = {mask(32), mask(3)};
          out[0] = global, out[1] = own, out[2] = make(32).bits, out[3] = table[0];
          out[4] = table[1], out[5] = total, out[6] = mask(out[4]);
        }";
    for (source, kernel) in [(source.into(), "k"), (format!("namespace n {{ {source} }}"), "n::k")]
    {
        let loaded = Loaded::new(&job("k.cu", source));
        ok(loaded.construct());
        let all = u32::MAX.into();
        assert_eq!(loaded.run(kernel), [all, all, all, all, 7, 5, 127]);
    }
}

#[test]
fn a_const_host_variable_is_not_constructed_on_the_device() {
    let source = r#"int rows();
        const int n = rows(), fixed = 3;
        struct Config { static const int n; };
        const int Config::n = rows();
        struct S { __host__ __device__ S() { printf("+"); } __host__ __device__ ~S() { printf("-"); } };
        extern const S object;
        const S object;
        template <class T> struct Of { static const int n; };
        template <class T> const int Of<T>::n = rows();
        int on_host() { return Of<int>::n; }
        __global__ void k(long *out) { *out = *(const volatile int *)&fixed; }"#;
    let loaded = Loaded::new(&job("k.cu", source));
    assert_eq!((loaded.unit.constructor_index(), loaded.unit.destructor_index()), (None, None));
    assert_eq!(loaded.run("k"), [3]);
}

#[test]
fn a_kernel_cannot_read_such_a_host_variable() {
    let source = "int rows(); const int n = rows();\n__global__ void k(long *out) { *out = n; }";
    assert_has(
        &unit_error(&job("k.cu", source)),
        "k.cu:2:39: error: reference to __host__ variable",
    );
    let unit = unit(&job("k.cu", format!("namespace a {{ {source} }}")));
    assert_has(&refusal(&unit, "a::k"), "k.cu:2:39: error: `a::n` is declared, but never defined");
}
