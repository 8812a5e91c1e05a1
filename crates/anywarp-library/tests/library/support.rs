//! The x86 support routines, reached as code reaches them: through LLVM's lowering of IR.

use anywarp_llvm::{Context, Module};
use fastrand::Rng;
use half::{bf16, f16};

use crate::host;

/// Compiles `body`, which computes `%r` from `%a`, `%b` and `%c`, as a function of their bits.
fn compile(input: &str, output: &str, body: &str) -> impl Fn(u128, u128, u128) -> u128 + use<> {
    let text = format!(
        "define void @run(ptr %pa, ptr %pb, ptr %pc, ptr %out) {{
           %a = load {input}, ptr %pa
           %b = load {input}, ptr %pb
           %c = load {input}, ptr %pc
           %r = {body}
           store {output} %r, ptr %out
           ret void
         }}"
    );
    let library = load(&text);
    move |a, b, c| {
        // SAFETY: this is the type in the text above.
        let run: extern "C" fn(&u128, &u128, &u128, &mut u128) =
            unsafe { host::function(&library, "run") };
        let mut result = 0;
        run(&a, &b, &c, &mut result);
        result
    }
}

fn load(text: &str) -> libloading::Library {
    let context = Context::default();
    host::load_portable(&Module::parse(&context, text.as_bytes(), "test").unwrap(), "x86-64-v2")
}

fn cast(opcode: &str, from: &str, to: &str) -> impl Fn(u128) -> u128 + use<> {
    let run = compile(from, to, &format!("{opcode} {from} %a to {to}"));
    move |bits| run(bits, 0, 0)
}

/// Long runs of equal bits make ties, carries, subnormals and infinities common.
fn patterned(rng: &mut Rng, width: u32) -> u128 {
    let mut bits = if rng.bool() { rng.u128(..) } else { 0 };
    for _ in 0..rng.u8(..5) {
        let run = !0 << rng.u32(..width);
        bits = if rng.bool() { bits ^ run } else { bits & run };
    }
    bits << (128 - width) >> (128 - width)
}

#[test]
fn the_object_needs_nothing_and_exports_nothing() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("in.o"),
        anywarp_library::support(anywarp_core::CpuLevel::V2),
    )
    .unwrap();
    host::run_tool("ld.lld", folder.path(), &["-shared", "-zdefs", "in.o", "-o", "out.so"]);
    assert_eq!(host::run_tool("llvm-nm", folder.path(), &["--dynamic", "out.so"]), "");
}

macro_rules! fma_test {
    ($name:ident, $float:ty, $ir:literal, $suffix:literal) => {
        #[test]
        fn $name() {
            let call = format!("call {0} @llvm.fma.{1}({0} %a, {0} %b, {0} %c)", $ir, $suffix);
            let (fma, mut rng) = (compile($ir, $ir, &call), Rng::with_seed(1));
            let width = 8 * size_of::<$float>() as u32;
            for round in 0..300_000 {
                let [a, b, mut c] =
                    [0; 3].map(|_| <$float>::from_bits(patterned(&mut rng, width) as _));
                match round % 3 {
                    0 => c = -(a * b),
                    1 => c = a * b * (2.0 as $float).powi(rng.i32(-110..60)),
                    _ => {}
                }
                let found = fma(a.to_bits().into(), b.to_bits().into(), c.to_bits().into());
                let (found, expected) = (<$float>::from_bits(found as _), a.mul_add(b, c));
                let same =
                    found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
                assert!(same, "{a:e} * {b:e} + {c:e} gave {found:e}, not {expected:e}");
            }
        }
    };
}
fma_test!(fmaf_is_correctly_rounded, f32, "float", "f32");
fma_test!(fma_is_correctly_rounded, f64, "double", "f64");

/// Tries every 16-bit value, each midpoint between two, and the midpoint's neighbours.
fn check_narrow_format(name: &str, infinity: u16, value: impl Fn(u16) -> f64) {
    let (from_float, from_double) =
        (cast("fptrunc", "float", name), cast("fptrunc", "double", name));
    let (to_float, to_double) = (cast("fpext", name, "float"), cast("fpext", name, "double"));
    for bits in (0..infinity).flat_map(|bits| [bits, bits | 0x8000]) {
        let x = value(bits);
        assert_eq!(to_float(bits.into()), (x as f32).to_bits().into());
        assert_eq!(to_double(bits.into()), x.to_bits().into());
        let gap =
            if bits & 0x7fff == infinity - 1 { x - value(bits - 1) } else { value(bits + 1) - x };
        let middle = x + gap / 2.0;
        for (step, expected) in [(-1, bits), (0, bits + bits % 2), (1, bits + 1)] {
            let float = (middle as f32).to_bits().wrapping_add_signed(step);
            assert_eq!(from_float(float.into()), expected.into(), "{middle} {step}");
            let double = middle.to_bits().wrapping_add_signed(step.into());
            assert_eq!(from_double(double.into()), expected.into(), "{middle} {step}");
        }
    }
    assert_eq!(from_double(f64::MAX.to_bits().into()), infinity.into());
    assert_eq!(from_double(1), 0);
    assert_eq!(to_float(infinity.into()), f32::INFINITY.to_bits().into());
    assert!(value(from_float(0x7f80_0001) as u16).is_nan());
    assert!(f32::from_bits(to_float((infinity + 1).into()) as u32).is_nan());
}

#[test]
fn half_conversions_are_correctly_rounded() {
    check_narrow_format("half", f16::INFINITY.to_bits(), |bits| f16::from_bits(bits).to_f64());
}

#[test]
fn bfloat_conversions_are_correctly_rounded() {
    check_narrow_format("bfloat", bf16::INFINITY.to_bits(), |bits| bf16::from_bits(bits).to_f64());
}

#[test]
fn wide_division_is_right() {
    let [udiv, urem, sdiv, srem] = ["udiv", "urem", "sdiv", "srem"]
        .map(|op| compile("i128", "i128", &format!("{op} i128 %a, %b")));
    let mut rng = Rng::with_seed(1);
    for _ in 0..20_000 {
        let (a, b) = (patterned(&mut rng, 128), (patterned(&mut rng, 128) >> rng.u8(..128)).max(1));
        assert_eq!((udiv(a, b, 0), urem(a, b, 0)), (a / b, a % b));
        let expected = ((a as i128).wrapping_div(b as i128), (a as i128).wrapping_rem(b as i128));
        assert_eq!((sdiv(a, b, 0) as i128, srem(a, b, 0) as i128), expected);
    }
}

macro_rules! wide_conversion_test {
    ($name:ident, $float:ty, $ir:literal) => {
        #[test]
        fn $name() {
            let [signed, unsigned] = ["sitofp", "uitofp"].map(|op| cast(op, "i128", $ir));
            let [to_signed, to_unsigned] = ["fptosi", "fptoui"].map(|op| cast(op, $ir, "i128"));
            let mut rng = Rng::with_seed(1);
            for _ in 0..20_000 {
                let n = patterned(&mut rng, 128);
                assert_eq!(signed(n), (n as i128 as $float).to_bits().into(), "{n}");
                assert_eq!(unsigned(n), (n as $float).to_bits().into(), "{n}");
                let x = n as i128 as $float / (1u128 << rng.u8(..128)) as $float;
                assert_eq!(to_signed(x.to_bits().into()), x as i128 as u128, "{x}");
                assert_eq!(to_unsigned(x.abs().to_bits().into()), x.abs() as u128, "{x}");
            }
        }
    };
}
wide_conversion_test!(wide_integers_convert_with_floats, f32, "float");
wide_conversion_test!(wide_integers_convert_with_doubles, f64, "double");

#[test]
fn integer_powers_are_right() {
    let power = compile("i32", "double", "call double @llvm.powi.f64.i32(double 2.0, i32 %a)");
    for (n, expected) in [(0, 1.0), (11, 2048.0), (-3, 0.125), (i32::MIN, 0.0)] {
        assert_eq!(f64::from_bits(power((n as u32).into(), 0, 0) as u64), expected);
    }
}

#[test]
fn memory_routines_are_right() {
    let library = load(
        "declare i32 @memcmp(ptr, ptr, i64)
         define void @copy(ptr %to, ptr %from, i64 %size) {
           call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
           ret void
         }
         define void @fill(ptr %to, i64 %size) {
           call void @llvm.memset.p0.i64(ptr %to, i8 7, i64 %size, i1 false)
           ret void
         }
         define i32 @compare(ptr %a, ptr %b, i64 %size) {
           %order = call i32 @memcmp(ptr %a, ptr %b, i64 %size)
           ret i32 %order
         }",
    );
    type Move = extern "C" fn(*mut u8, *const u8, usize);
    type Fill = extern "C" fn(*mut u8, usize);
    type Compare = extern "C" fn(*const u8, *const u8, usize) -> i32;
    // SAFETY: these are the types in the text above, and the library outlives the test.
    let (copy, fill, compare): (Move, Fill, Compare) = unsafe {
        let library = &library;
        (
            host::function(library, "copy"),
            host::function(library, "fill"),
            host::function(library, "compare"),
        )
    };
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let mut found: Vec<u8> = (0..=255).collect();
        let mut expected = found.clone();
        let (to, from, size) = (rng.usize(..100), rng.usize(..100), rng.usize(..150));
        let start = found.as_mut_ptr();
        copy(start.wrapping_add(to), start.wrapping_add(from), size);
        expected.copy_within(from..from + size, to);
        assert_eq!(found, expected);
        fill(found[to..].as_mut_ptr(), size);
        let order = compare(found.as_ptr(), expected.as_ptr(), 256);
        assert_eq!(order.cmp(&0), found.cmp(&expected));
        expected[to..to + size].fill(7);
        assert_eq!(found, expected);
    }
}
