//! Apple's own kernels must give the right results on the harness, or it proves nothing of ours.

use anywarp::{Argument, Arguments, Buffer, Element, Launch};
use anywarp_runtime::metal::{Binding, Buffer as _, Dispatch};

use crate::harness::memory::Mapping;
use crate::{Tests, device, harness, mlx};

pub const TESTS: Tests = &[
    ("calibration::indices_and_arithmetic", indices_and_arithmetic),
    ("calibration::reductions_over_simd_groups", reductions_over_simd_groups),
    ("calibration::shuffles", shuffles),
    ("calibration::a_sort_in_threadgroup_memory", a_sort_in_threadgroup_memory),
    ("calibration::atomics", atomics),
];

struct Apple(anywarp::Device);

impl Apple {
    fn upload<T: Element>(&self, values: impl IntoIterator<Item = T>) -> Buffer<T> {
        self.0.upload(&Vec::from_iter(values)).unwrap()
    }

    fn run<'a>(&self, name: &str, launch: Launch, arguments: impl Arguments<'a>) {
        let module = self.0.load(anywarp::Source::image(mlx::library(&[name]))).unwrap();
        // SAFETY: the shapes and sizes are those that mlx would use.
        unsafe { module.kernel(name).unwrap().launch(launch, arguments) }.unwrap();
    }
}

fn scattered(count: i32) -> Vec<i32> {
    (0..count).map(|at| at * 7919 % 1009 - 500).collect()
}

#[track_caller]
fn assert_close(actual: Vec<f32>, expected: impl IntoIterator<Item = f64>) {
    let expected = Vec::from_iter(expected);
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.into_iter().zip(expected) {
        assert!(
            (f64::from(actual) - expected).abs() <= 1e-5 * expected.abs(),
            "{actual} {expected}"
        );
    }
}

fn indices_and_arithmetic() {
    let apple = Apple(device());
    let [x, y] = [(); 2].map(|()| apple.upload([0f32; 120]));
    apple.run("arangefloat32", Launch::new(3, 40), (-3f32, 0.125f32, &x));
    apple.run("v_Expfloat32float32", Launch::new(2, 60), (&x, &y, 120u32));
    assert_close(y.to_vec().unwrap(), (0..120).map(|at| (f64::from(at) / 8.0 - 3.0).exp()));

    // 1 + 2, a tie, subnormals, and an overflow.
    let a = apple.upload([0x3c00u16, 0x6800, 0x0001, 0x7bff]);
    let (b, sum) = (apple.upload([0x4000u16, 0x3c00, 0x0002, 0x7bff]), apple.upload([0u16; 4]));
    apple.run("vv_Addfloat16", Launch::new(1, 4), (&a, &b, &sum, 4u32));
    assert_eq!(sum.to_vec().unwrap(), [0x4200, 0x6800, 0x0003, 0x7c00]);
}

fn reductions_over_simd_groups() {
    let (apple, values) = (Apple(device()), scattered(1500));
    let (input, total) = (apple.upload(values.clone()), apple.upload([0]));
    apple.run("all_reduce_sumint32", Launch::new(1, 96), (&input, &total, 1500u64, 1500u64));
    assert_eq!(total.to_vec().unwrap(), [values.iter().sum::<i32>()]);

    let sums = apple.upload([0; 1500]);
    let name = "contig_scan_inclusive_sum_int32_int32";
    apple.run(name, Launch::new([1, 2], 64), (&input, &sums, 750u64));
    let prefix = |at: usize| values[at / 750 * 750..=at].iter().sum::<i32>();
    assert_eq!(sums.to_vec().unwrap(), Vec::from_iter((0..1500).map(prefix)));

    let logits = Vec::from_iter(values.iter().map(|&it| it as f32 / 128.0));
    let (input, shares) = (apple.upload(logits.clone()), apple.upload([0f32; 1500]));
    apple.run("block_softmax_float32", Launch::new(3, 128), (&input, &shares, 500));
    let weight = |logit: &f32| f64::from(*logit).exp();
    let row = |at: usize| logits[at / 500 * 500..][..500].iter().map(weight).sum::<f64>();
    assert_close(shares.to_vec().unwrap(), (0..1500).map(|at| weight(&logits[at]) / row(at)));
}

fn shuffles() {
    let (apple, values) = (Apple(device()), scattered(2240));
    let (input, sums) = (apple.upload(values.clone()), apple.upload([0; 2240]));
    let arguments = (&input, &sums, 70u64, 32i64, 1i64, 2240i64);
    apple.run("strided_scan_inclusive_sum_int32_int32", Launch::new(1, 256), arguments);
    let prefix = |at: usize| values[at % 32..=at].iter().step_by(32).sum::<i32>();
    assert_eq!(sums.to_vec().unwrap(), Vec::from_iter((0..2240).map(prefix)));

    let (input, place) = (apple.upload(values.iter().map(|&it| it as f32)), apple.upload([0u32]));
    let (shape, strides) = (apple.upload([1]), apple.upload([0i64]));
    let arguments = (&input, &place, &shape, &strides, &strides, 1u64, 1i64, 1000u64);
    apple.run("argmax_float32", Launch::new(1, 128), arguments);
    let largest = (0..1000).max_by_key(|&at| values[at as usize]).unwrap();
    assert_eq!(place.to_vec().unwrap(), [largest]);
}

fn a_sort_in_threadgroup_memory() {
    let apple = Apple(device());
    let mut values = Vec::from_iter(scattered(500).into_iter().map(|it| it as f32));
    let (input, sorted) = (apple.upload(values.clone()), apple.upload([0f32; 500]));
    let mut arguments = vec![Argument::from(&input), Argument::from(&sorted)];
    arguments.extend([250, 1, 1, 250, 250].map(Argument::from));
    apple.run("c_block_sort_float32_float32_bn64_tn4", Launch::new([1, 2], 64), &arguments[..]);
    values.chunks_mut(250).for_each(|row| row.sort_by(f32::total_cmp));
    assert_eq!(sorted.to_vec().unwrap(), values);
}

/// mlx's only atomics are in the gradient of the gated delta rule. From a state of zeros, one step
/// gives `o = b v (k . q)`, so `dq = b k (v . do)`, to which 128 SIMD-groups each add a term.
///
/// The device refuses the kernel for its function constant, which the harness takes as false.
fn atomics() {
    const NAME: &str = "seq_gated_delta_vjp_float_128_128_16_16_1";
    const STATE: usize = 128 * 128;
    let filled = |value: fn(usize) -> usize| {
        Mapping::holding(&Vec::from_iter(
            (0..STATE).flat_map(|at| (value(at) as f32).to_le_bytes()),
        ))
    };
    let (k, v, cotangent) = (|at| at % 5, |at| at % 7, |at| at % 3);
    let mut buffers = Vec::from_iter([|_| 1, k, v, |_| 1, |_| 2, cotangent].map(filled));
    buffers.resize_with(15, || filled(|_| 0));
    let bound = buffers.iter().map(|buffer| Binding::Buffer { buffer, offset: 0 });
    let (mut bindings, steps) = (Vec::from_iter(bound.enumerate()), 1i32.to_le_bytes());
    bindings[8].1 = Binding::Bytes(&steps);
    let dispatch = Dispatch {
        threadgroups: [1, 32, 1],
        threads: [32, 4, 1],
        bindings: &bindings,
        threadgroup_memory: &[],
        resident: &[],
    };
    let library = harness::open().library(&mlx::library(&[NAME])).unwrap();
    // SAFETY: each buffer holds one head's state, and `dq` is the tenth.
    let dq = unsafe {
        library.pipeline(NAME).unwrap().run(&dispatch).unwrap();
        buffers[9].contents().cast::<[f32; 128]>().read()
    };
    let product: usize = (0..128).map(|at| v(at) * cotangent(at)).sum();
    assert_eq!(dq, std::array::from_fn(|at| (2 * k(at) * product) as f32));
}
