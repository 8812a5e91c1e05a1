// The benchmark's `black_scholes`, in Rust.
//
// run: --kernel black_scholes --grid 1 --block 32 -- 3 0.02 0.3 [30,20,50] [25,24,50] [1,4,0.25]
//     zeros:3 zeros:3
// expect: call ~ 2e-5 = 6.700843 3.963025 3.108151
// expect: put ~ 2e-5 = 1.20581 6.117817 2.858775

#![no_std]
use anywarp_device::prelude::*;

/// Cumulative normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
fn normal_cdf(x: f32) -> f32 {
    let t = x.abs().mul_add(0.2316419, 1.0).recip();
    let terms = [-1.821_255_9, 1.781_477_9, -0.356_563_78, 0.319_381_54];
    let poly = t * terms.into_iter().fold(1.330_274_5, |sum, term| t.mul_add(sum, term));
    let tail = 0.398_942_3 * (-0.5 * x * x).exp() * poly;
    if x > 0.0 { 1.0 - tail } else { tail }
}

#[kernel]
#[allow(clippy::too_many_arguments)]
fn black_scholes(
    n: u32,
    rate: f32,
    sigma: f32,
    spot: &[f32],
    strike: &[f32],
    years: &[f32],
    mut call: Output<f32>,
    mut put: Output<f32>,
) {
    let i = global_id();
    if i >= n as usize {
        return;
    }
    let (s, k, t) = (spot[i], strike[i], years[i]);
    let spread = sigma * t.sqrt();
    let d1 = (rate + 0.5 * sigma * sigma).mul_add(t, (s / k).ln()) / spread;
    let (p1, p2) = (normal_cdf(d1), normal_cdf(d1 - spread));
    let discounted = k * (-rate * t).exp();
    *call.own() = s.mul_add(p1, -discounted * p2);
    *put.own() = discounted.mul_add(1.0 - p2, -s * (1.0 - p1));
}
