//! The command line's contract, tested as a user meets it: through the `anywarp` program.

#![cfg(test)]

mod arguments;
mod bad_input;
mod bench;
mod bundles;
mod caching;
mod commands;
mod constants;
mod debugging;
mod examples;
mod faulty_kernels;
mod globals;
mod images;
mod linking_and_runtime;
mod long_kernels;
mod npy_files;
mod outputs;
mod progress;
mod rust;
mod selftest;
#[path = "../support/mod.rs"]
mod support;
mod terminal;

use support::Sandbox;

const KERNELS: &str = r#"
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

__global__ void copy(int bytes, const void *from, void *to)
{
    for (int i = 0; i < bytes; i++) ((char *)to)[i] = ((const char *)from)[i];
}

__global__ void count(int *first, int *second)
{
    first[0] += 1;
    second[0] += 10;
}

__global__ void fail(int *out, int *stray)
{
    out[0] = 1;
    if (*stray == 0) __trap();
}
"#;

/// A sandbox that holds `KERNELS` as k.cu.
fn sandbox() -> Sandbox {
    support::compiler();
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", KERNELS);
    sandbox
}

/// The command line that runs one thread of a kernel in k.cu.
fn one_thread(kernel: &str, arguments: &str) -> String {
    format!("run k.cu --kernel {kernel} --grid 1 --block 1 -- {arguments}")
}

/// A .npy file with this header text, padded as NumPy pads it.
fn npy_with_header(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length_bytes = if version == 1 { 2 } else { 4 };
    let start = 8 + length_bytes;
    let length = (start + header.len() + 1).next_multiple_of(64) - start;
    let padding = " ".repeat(length - header.len() - 1) + "\n";
    let length = &length.to_le_bytes()[..length_bytes];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), padding.as_bytes(), data].concat()
}

/// A C-order .npy file, such as `npy("<f4", "(2, 3)", data)`.
fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}");
    npy_with_header(1, &format!("{header:110}"), data)
}

fn float_file(values: &[f32]) -> Vec<u8> {
    let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    npy("<f4", &format!("({},)", values.len()), &data)
}

fn int_file(value: i32) -> Vec<u8> {
    npy("<i4", "(1,)", &value.to_le_bytes())
}
