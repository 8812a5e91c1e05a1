//! Source past each of the compiler's limits is refused by name, and the next job works.

use anywarp::{Device, ErrorKind, Launch, Source};

use crate::support::{FILL, Sandbox, assert_error, fill_value, open};

fn kernel(before: &str, body: &str) -> Source {
    Source::cuda(format!("{before}\n__global__ void k(int *o) {{ {body} }}")).path("k.cu")
}

fn prepare(device: &Device, source: Source) -> anywarp::Result<()> {
    device.load(source)?.kernel("k")?.prepare(Launch::new(1, 1))
}

fn nested(open: &str, inside: &str, close: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn depths_are_limited_and_those_just_within_compile() {
    let device = Sandbox::new().device();
    let includes = |depth: usize| {
        format!(
            "#if __INCLUDE_LEVEL__ < {depth}\n#include __FILE__\n#else\nkernel void k() {{}}\n#endif"
        )
    };
    let opencl = |text: String| Source::opencl(text).path("k.cl");
    let brackets = |depth| opencl(format!("kernel void k() {{ {} }}", nested("{", "", "}", depth)));
    let templates = |depth: usize| {
        let chain = "template <int N> struct A : A<N - 1> {}; template <> struct A<0> {};";
        kernel(chain, &format!("*o = sizeof(A<{depth}>);"))
    };
    let calls = |depth: usize| {
        let function = "constexpr int f(int n) { return n ? f(n - 1) : 0; }";
        kernel(function, &format!("constexpr int n = f({depth}); *o = n;"))
    };
    for (within, past, words) in [
        (opencl(includes(190)), opencl(includes(210)), "#include nested too deeply"),
        (brackets(2000), brackets(100_000), "nesting level exceeded maximum of 2048"),
        (templates(1000), templates(1100), "maximum depth of 1024"),
        (calls(500), calls(600), "maximum depth of 512"),
    ] {
        device.load(within).unwrap();
        let error = device.load(past).unwrap_err();
        assert!(!error.to_string().contains("-depth=N"), "{error}");
        assert_error(Err::<(), _>(error), ErrorKind::InvalidSource, &["k.c", words]);
    }
}

#[test]
fn a_constant_expression_that_never_ends_is_refused() {
    let source = Source::cpp("constexpr int f() { for (;;) {} return 0; } constexpr int n = f();");
    assert_error(
        Sandbox::new().compiler().build(source),
        ErrorKind::InvalidSource,
        &["step limit"],
    );
}

#[test]
fn macros_that_multiply_are_stopped() {
    let device = Sandbox::new().device();
    // Neither gives the parser a token before it has used up the limit.
    let chain: String = (0..60).map(|at| format!("#define A{} A{at} A{at}\n", at + 1)).collect();
    let vanishing = Source::opencl(format!("#define A0\n{chain}A60")).path("k.cl");
    let deep = kernel("#define D(x) x", &nested("D(", &"1+".repeat(1_000_000), ")", 1000));
    for (source, place) in [(vanishing, "k.cl:62: "), (deep, "k.cu:2: ")] {
        assert_error(device.load(source), ErrorKind::Limit, &[place, "50 million tokens"]);
    }
    assert_eq!(fill_value(&device, Source::cuda(FILL)), 0);
}

#[test]
fn nesting_that_overflows_the_compilers_stack_is_a_limit() {
    let source = Source::c(format!("int f(int n) {{ return {}n; }}", "-~".repeat(1_000_000)));
    let result = Sandbox::new().compiler().build(source.path("deep.c"));
    assert_error(result, ErrorKind::Limit, &["nests too deeply", "deep.c"]);
}

#[test]
fn a_job_is_stopped_when_it_or_its_tool_holds_too_much_memory() {
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().compile_bytes(200 << 20));
    let table = kernel("__device__ int table[1 << 28] = {[(1 << 28) - 1] = 1};", "*o = table[*o];");
    assert_error(prepare(&device, table), ErrorKind::Limit, &["200 MiB", "ANYWARP_COMPILE_BYTES"]);
    assert_eq!(fill_value(&device, Source::cuda(FILL)), 0);

    // `tail` holds the one endless line, and the script is small.
    let script = sandbox.script("hoarder", "head -c 1000000000 /dev/zero | tail -n 1 > /dev/null");
    let device = open(sandbox.options().compiler(script).compile_bytes(20 << 20));
    assert_error(device.load(Source::cuda(FILL)), ErrorKind::Limit, &["20 MiB"]);
}

#[test]
fn shared_and_private_memory_are_limited() {
    let device = Sandbox::new().device();
    let array = |space, bytes: usize| {
        kernel("", &format!("{space} char a[{bytes}]; a[o[0]] = 1; o[1] = a[o[2]];"))
    };
    for (space, limit) in [("__shared__", 16 << 20), ("", 512 << 10)] {
        prepare(&device, array(space, limit)).unwrap();
        let words = ["k.cu:2", &limit.to_string()];
        assert_error(prepare(&device, array(space, limit + 1)), ErrorKind::Limit, &words);
    }
}
