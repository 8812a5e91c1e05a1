//! Runs a CUDA kernel and checks its result:
//!
//! ```sh
//! cargo build -p anywarp-compiler && cargo run -p anywarp --example saxpy
//! ```

#![allow(clippy::print_stdout)]

use anywarp::{Device, Launch, Source};

const SAXPY: &str = "
    __global__ void saxpy(unsigned n, float a, const float *x, float *y) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = a * x[i] + y[i];
    }";

fn main() -> anywarp::Result<()> {
    let n: u32 = 1_000_000;
    let xs: Vec<f32> = (0..n).map(|i| i as f32).collect();

    let device = Device::best()?;
    let saxpy = device.load(Source::cuda(SAXPY))?.kernel("saxpy")?;
    let x = device.upload(&xs)?;
    let mut y = device.upload(&vec![1.0f32; xs.len()])?;
    // SAFETY: the kernel touches only the first `n` elements of each buffer.
    unsafe { saxpy.launch(Launch::new(n.div_ceil(256), 256), (n, 2.0f32, &x, &mut y))? };

    let right = xs.iter().zip(y.to_vec()?).filter(|&(x, y)| y == 2.0 * x + 1.0).count();
    println!("saxpy on {} ({}): {right} of {n} results are right", device.name(), device.target());
    assert_eq!(right, xs.len());
    Ok(())
}
