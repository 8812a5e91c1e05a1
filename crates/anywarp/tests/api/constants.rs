//! Explicit constants. `__builtin_constant_p` lets a kernel tell what was folded.

use std::time::Duration;

use anywarp::{
    Argument, Assumptions, Device, Emit, ErrorKind, Kernel, Launch, Scalar, Source, constant,
};

use crate::support::{Sandbox, assert_error, cold_and_warm, kernel, open, run};

const ECHO: &str = "
    __global__ void echo(float x, int unused, unsigned *out) {
        out[0] = __float_as_uint(x);
        out[1] = __builtin_constant_p(x);
    }";

const LOOK_UP: &str = "
    __global__ void look_up(const int *table, int *out) {
        int first = table[0];
        out[2] = __builtin_constant_p(first);
        out[0] = first + 1;
        out[1] = table[0] + table[threadIdx.x + 1];
    }";

fn one() -> Launch {
    Launch::new(1, 1)
}

/// Launches [`ECHO`], checks the value, and says whether it was folded.
fn echo(device: &Device, echo: &Kernel, bits: u32, unused: i32) -> bool {
    let mut out = device.zeros::<u32>(2).unwrap();
    run(echo, one(), (constant(f32::from_bits(bits)), constant(unused), &mut out)).unwrap();
    let out = out.to_vec().unwrap();
    assert_eq!(out[0], bits);
    out[1] == 1
}

#[test]
fn a_key_holds_exactly_the_bits_that_are_folded() {
    cold_and_warm(|device, _| {
        let kernel = kernel(device, Source::cuda(ECHO), "echo");
        // Both zeros, two quiet NaNs and a signalling one.
        let values = [0, 0x8000_0000, 0x7fc0_0001, 0x7fc0_0002, 0xff80_0001];
        for (unused, &bits) in (0..).zip(values.iter().chain(&values)) {
            assert!(echo(device, &kernel, bits, unused));
        }
        let variants = kernel.variants().unwrap();
        assert_eq!(variants.len(), values.len());
        assert!(variants.iter().all(|it| it.constants == [0] && it.block == Some([1, 1, 1])));
    });
}

#[test]
fn an_unused_parameter_or_a_new_grid_compiles_nothing_in_a_new_process() {
    let sandbox = Sandbox::new();
    for (value, compilations) in [(1, 2), (2, 0)] {
        let device = sandbox.device();
        let kernel = kernel(&device, Source::cuda(ECHO), "echo");
        let out = device.zeros::<u32>(2).unwrap();
        let arguments = (constant(1.5f32), constant(value), &out);
        kernel.prepare_with(Launch::new(value, 1), arguments).unwrap();
        assert_eq!(device.compiler().compilations(), compilations);
    }
}

#[test]
fn ten_thousand_values_cause_at_most_eight_compiles() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let kernel = kernel(&device, Source::cuda(ECHO), "echo");
    let folded = (0..10_000).filter(|&bits| echo(&device, &kernel, bits, 0)).count();
    assert_eq!(folded, 5);
    let compiler = device.compiler();
    assert!(compiler.compilations() + compiler.background_compilations() <= 8);

    // Constants that do come back are all folded in the end.
    let mut round = || (20_000..20_003).filter(|&bits| echo(&device, &kernel, bits, 0)).count();
    assert_eq!(std::iter::repeat_with(&mut round).take(40).position(|it| it == 3), Some(31));
}

#[test]
fn constants_are_folded_with_specialisation_off() {
    let sandbox = Sandbox::new();
    let device = open(sandbox.options().specialize(false));
    assert!(echo(&device, &kernel(&device, Source::cuda(ECHO), "echo"), 7, 0));
}

#[test]
fn a_struct_is_folded_without_its_padding_and_pointers() {
    let source = "
        struct Capture { char tag; int *out; short scale; };
        __global__ void apply(Capture c) {
            c.out[0] = c.tag * c.scale;
            c.out[1] = __builtin_constant_p(c.scale);
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let apply = kernel(&device, Source::cuda(source), "apply");
    for (tag, scale, padding, variants) in [(3, 5i16, 0, 1), (3, 5, 0xaa, 1), (3, -6, 0xaa, 2)] {
        let out = device.zeros::<i32>(2).unwrap();
        let mut bytes = [padding; 24];
        bytes[0] = tag;
        bytes[8..16].copy_from_slice(&out.address().to_le_bytes());
        bytes[16..18].copy_from_slice(&scale.to_le_bytes());
        run(&apply, one(), (constant(Argument::bytes(&bytes)),)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [i32::from(tag) * i32::from(scale), 1]);
        assert_eq!(apply.variants().unwrap().len(), variants);
    }
}

#[test]
fn a_changed_array_is_another_variant() {
    cold_and_warm(|device, _| {
        let look_up = kernel(device, Source::cuda(LOOK_UP), "look_up");
        let (mut table, out) = (device.upload(&[0, 20]).unwrap(), device.zeros::<i32>(3).unwrap());
        for (first, variants) in [(1, 1), (2, 2), (1, 2)] {
            table.modify(|table| table[0] = first).unwrap();
            run(&look_up, one(), (constant(&table), &out)).unwrap();
            assert_eq!(out.to_vec().unwrap(), [first + 1, first + 20, 1]);
            assert_eq!(look_up.variants().unwrap().len(), variants);
        }
    });
}

#[test]
fn an_array_that_another_parameter_writes_is_not_folded() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let look_up = kernel(&device, Source::cuda(LOOK_UP), "look_up");
    let [table, out] = [[1, 20, 0], [0; 3]].map(|it| device.upload(&it).unwrap());
    run(&look_up, one(), (constant(&table), &out)).unwrap();
    run(&look_up, one(), (constant(&table), &table)).unwrap();
    assert_eq!(table.to_vec().unwrap(), [2, 22, 0]);
}

#[test]
fn a_queued_launch_reads_its_array_when_its_turn_comes() {
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let (look_up, stream) = (kernel(&device, Source::cuda(LOOK_UP), "look_up"), device.stream());
    let (mut table, out) = (device.zeros::<i32>(2).unwrap(), device.zeros::<i32>(3).unwrap());
    let stream = stream.unwrap();
    stream.upload(vec![4, 30], &mut table).unwrap();
    // SAFETY: the kernel stays inside both buffers.
    unsafe { stream.launch(&look_up, one(), (constant(&table), &out)) }.unwrap();
    assert_eq!(out.to_vec().unwrap(), [5, 34, 0]);
}

#[test]
fn arrays_that_cannot_be_constants_are_refused_or_warned_of() {
    let source = "
        __global__ void leak(const int *table, const int **out) { *out = table; }
        __global__ void stray(const int *table, int **held, int *out) {
            **held = 9;
            *out = *table;
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let look_up = kernel(&device, Source::cuda(LOOK_UP), "look_up");
    let [large, small, out] = [1025, 1024, 3].map(|len| device.zeros::<i32>(len).unwrap());
    let refused = run(&look_up, one(), (constant(&large), &out));
    assert_error(refused, ErrorKind::InvalidArgument, &["`table`", "4100 bytes", "4096"]);
    let refused = run(&look_up, one(), (&small, constant(&out)));
    assert_error(refused, ErrorKind::InvalidArgument, &["`out`", "may write"]);

    let module = device.load(Source::cuda(source)).unwrap();
    let [leak, stray] = ["leak", "stray"].map(|name| module.kernel(name).unwrap());
    let held = device.zeros::<u64>(1).unwrap();
    run(&leak, one(), (constant(&small), &held)).unwrap();
    assert_eq!(held.to_vec().unwrap(), [small.address()]);
    run(&stray, one(), (constant(&small), &held, &out)).unwrap();
    assert_eq!(out.to_vec().unwrap()[0], 9);
    for kernel in [leak, stray] {
        assert!(kernel.warnings()[0].to_string().contains("(`table`)"), "{kernel:?}");
    }
}

#[test]
fn buffers_are_distinct_only_while_they_are() {
    let source = "
        __global__ void direct(int step, int *a, int *b) { *a = 1; *b = step; a[1] = *a; }
        __global__ void held(int step, int *a, int **b) { *a = 1; **b = step; a[1] = *a; }
        __global__ void read(int step, int *a, int **b) { *a = step; int v = **b; *a = 1; a[1] = v; }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let module = device.load(Source::cuda(source)).unwrap();
    let [a, b] = [2, 2].map(|len| device.zeros::<i32>(len).unwrap());
    let direct = module.kernel("direct").unwrap();
    for (second, expected) in [(&b, 1), (&a, 7), (&b, 1)] {
        run(&direct, one(), (constant(7), &a, second)).unwrap();
        assert_eq!(a.to_vec().unwrap()[1], expected);
    }
    let pointer = device.upload(&[a.address()]).unwrap();
    for (name, step) in [("held", 8), ("read", 9)] {
        run(&module.kernel(name).unwrap(), one(), (constant(step), &a, &pointer)).unwrap();
        assert_eq!(a.to_vec().unwrap()[1], step, "{name}");
    }
}

#[test]
fn variants_share_globals_and_function_pointers_and_construct_once() {
    let source = "
        struct Start { int value; __device__ Start() { printf(\"constructed\\n\"); value = 100; } };
        __device__ Start total;
        __device__ int twice(int x) { return 2 * x; }
        __device__ int negate(int x) { return -x; }
        __device__ int (*pending)(int);
        __device__ int first() { static int calls; return ++calls; }
        __device__ int second() { static int calls; return 10 * ++calls; }
        __global__ void step(int x, int *out) {
            if (pending) total.value += pending(x);
            pending = x % 2 ? twice : negate;
            *out = first() + second();
        }";
    cold_and_warm(|device, printed| {
        let modules = [(); 2].map(|()| device.load(Source::cuda(source)).unwrap());
        let out = device.zeros::<i32>(1).unwrap();
        for module in &modules {
            let step = module.kernel("step").unwrap();
            for x in [constant(1), constant(4), 5.into(), constant(1)] {
                run(&step, one(), (x, &out)).unwrap();
            }
            assert_eq!(step.variants().unwrap().len(), 3);
            assert_eq!(module.read_global::<i32>("total").unwrap(), [100 + 8 - 5 + 2]);
            assert_eq!(out.to_vec().unwrap(), [44]);
        }
        assert_eq!(printed.take(), "constructed\n".repeat(2));
    });
}

#[test]
fn folding_changes_no_rounding() {
    let source = "
        __global__ void mix(float a, float b, const float *x, float *out) {
            int i = threadIdx.x;
            out[i] = x[i] / a;
            out[32 + i] = a * b + x[i];
            out[64 + i] = x[i] / b + (x[i] + 1) / b + sqrtf(a) * __expf(b);
            out[96 + i] = powf(a, b) + sinf(a) * logf(b) + __fdividef(x[i], a);
        }";
    let sandbox = Sandbox::new();
    let device = sandbox.device();
    let x: Vec<f32> = (0..32).map(|i| 0.37 * i as f32 - 3.3).collect();
    let (x, out) = (device.upload(&x).unwrap(), device.zeros::<f32>(128).unwrap());
    for fast_math in [false, true] {
        let mix = kernel(&device, Source::cuda(source).fast_math(fast_math), "mix");
        let bits = |a: Argument, b: Argument| {
            run(&mix, Launch::new(1, 32), (a, b, &x, &out)).unwrap();
            out.to_vec().unwrap().into_iter().map(f32::to_bits).collect::<Vec<_>>()
        };
        let (a, b) = (3.0f32, 1.1f32);
        assert_eq!(bits(a.into(), b.into()), bits(constant(a), constant(b)), "{fast_math}");
    }
}

#[test]
fn a_variant_compiles_for_any_target_without_parsing_again() {
    let source = "__global__ void put(int n, int *out) { *out = n * 3; }";
    let sandbox = Sandbox::new();
    let compiler = sandbox.compiler();
    for (target, product) in [("x86-64-v3", "37035"), ("sm_90", "37035"), ("gfx942", "0x90ab")] {
        let target = target.parse().unwrap();
        let program = compiler.build_for(Source::cuda(source), &target).unwrap();
        let before = compiler.compilations();
        let compile = |it| program.compile_variant(&target, "put", Emit::Assembly, &it);
        let code = compile(Assumptions::new().block(64).constant(0, 12345)).unwrap().code;
        assert!(String::from_utf8(code).unwrap().contains(product), "{target}");
        assert_eq!(compiler.compilations(), before + 1);
        let wrong = Assumptions::new().constant(0, Argument::scalar_bits(Scalar::F32, 0));
        assert_error(compile(wrong), ErrorKind::InvalidArgument, &["`n`", "float32"]);
        let missing = Assumptions::new().constant(2, 1);
        assert_error(compile(missing), ErrorKind::InvalidArgument, &["no parameter 2"]);
    }
}

#[test]
fn a_variant_that_crashes_or_hangs_the_compiler_costs_one_warning() {
    for behaviour in ["kill -SEGV $$", "exec sleep 1000"] {
        let sandbox = Sandbox::new();
        let script = format!("if [ -e broken ]; then {behaviour}; fi\nexec ./real \"$@\"");
        let options = sandbox.options().compiler(sandbox.script("compiler", &script));
        let working = open(options.clone());
        assert!(echo(&working, &kernel(&working, Source::cuda(ECHO), "echo"), 1, 0));
        kernel(&working, Source::cuda(ECHO), "echo").prepare(one()).unwrap();

        sandbox.write("broken", "");
        let device = open(options.compile_time_limit(Duration::from_millis(200)));
        let kernel = kernel(&device, Source::cuda(ECHO), "echo");
        // No code for this block shape can be had either, so the constants are not given up.
        let out = device.zeros::<u32>(2).unwrap();
        let no_code = run(&kernel, Launch::new(1, 2), (constant(2f32), 0, &out));
        assert_error(no_code, ErrorKind::Compiler, &[]);
        assert!(echo(&device, &kernel, 1, 0) && kernel.warnings().is_empty());

        let before = device.compiler().compilations();
        assert!((2..100).all(|bits| !echo(&device, &kernel, bits, 0)));
        assert!(echo(&device, &kernel, 1, 0));
        assert_eq!(device.compiler().compilations(), before + 1);
        let [warning] = &kernel.warnings()[..] else { panic!("{:?}", kernel.warnings()) };
        assert!(warning.message().contains("`echo` gets no more variants, because: "), "{warning}");
    }
}
