//! `-g` under the real gdb, and the map that perf reads.

use std::process::Command;

use crate::support::{self, ANYWARP, Sandbox};

const CUDA: &str = "\
__device__ int finished;
__device__ float twice(float value) {
    return 2 * value;
}
__global__ void k(const float *x, float *y) {
    __shared__ float tile[4];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = x[i];
    __syncthreads();
    y[i] = twice(tile[3 - threadIdx.x]);
    atomicAdd(&finished, 1);
}";

const OPENCL: &str = "\
kernel void k(global const float *x, global float *y) {
    float square = x[get_global_id(0)] * x[get_global_id(0)];
    y[get_global_id(0)] = square;
}";

const RUST: &str = "\
#![no_std]
use anywarp_device::prelude::*;
#[kernel]
fn k(x: &[f32], mut y: Output<f32>) {
    let square = x[global_id()] * x[global_id()];
    *y.own() = square;
}";

const RUN: &str = "--kernel k --grid 2 --block 4 -- [1,2,3,4,5,6,7,8] zeros:8";

/// Stops at `line` in thread 2 of block 1, and gives all that gdb printed.
fn debug(file: &str, source: &str, line: u32, commands: &[&str]) -> String {
    support::compiler();
    let sandbox = Sandbox::new();
    sandbox.write(file, source);
    let stop = format!("break {file}:{line} if blockIdx.x == 1 && threadIdx.x == 2");
    let mut gdb = Command::new("gdb");
    gdb.args(["-nx", "-batch"])
        .current_dir(sandbox.path(""))
        .env("ANYWARP_CACHE_DIR", sandbox.cache());
    for command in
        ["set breakpoint pending on", &stop, "run"].iter().chain(commands).chain(&["continue"])
    {
        gdb.args(["-ex", command]);
    }
    let outcome =
        support::finish(gdb.args(["--args", ANYWARP, "run", "-g", file]).args(RUN.split(' ')));
    let pid =
        outcome.stdout.split_once("(process ").and_then(|it| it.1.split_once(") exited normally"));
    let (pid, _) = pid.unwrap_or_else(|| panic!("{}{}", outcome.stdout, outcome.stderr));
    std::fs::remove_file(format!("/tmp/perf-{pid}.map")).unwrap();
    outcome.stdout + &outcome.stderr
}

#[test]
fn gdb_stops_at_a_line_and_shows_one_threads_variables() {
    let commands = ["print value", "up", "print i", "print tile", "print x[i]", "print finished"];
    let shown = debug("k.cu", CUDA, 3, &commands);
    let expected = [
        "twice (value=6) at k.cu:3",
        "$1 = 6",
        "k.cu:10",
        "$2 = 6",
        "$3 = {5, 6, 7, 8}",
        "$4 = 7",
        "$5 = 6",
    ];
    for text in expected.into_iter().chain(["y = [8.0, 6.0, 4.0, 2.0, 16.0, 14.0, 12.0, 10.0]"]) {
        assert!(shown.contains(text), "no `{text}` in: {shown}");
    }
}

#[test]
fn gdb_reads_opencl_and_rust() {
    for (file, source, line) in [("k.cl", OPENCL, 3), ("k.rs", RUST, 6)] {
        let shown = debug(file, source, line, &["print square", "delete"]);
        assert!(shown.contains("$1 = 49"), "{shown}");
    }
}

#[test]
fn perfs_map_names_the_optimised_kernel() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cu", CUDA.replace("void k(", "void reverse(") + "\n");
    let mut command = sandbox.command(&format!("run k.cu {}", RUN.replace(" k ", " reverse ")));
    command.env("ANYWARP_PERF_MAP", "1").env("ANYWARP_LOG", "info");
    let outcome = support::finish(&mut command);
    let path = outcome.stderr.split_whitespace().find(|word| word.starts_with("/tmp/perf-"));
    let path = path.unwrap_or_else(|| panic!("{}", outcome.stderr));
    let map = std::fs::read_to_string(path).unwrap();
    std::fs::remove_file(path).unwrap();
    let is_entry = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [start, size, "reverse"] => {
            [start, size].iter().all(|it| u64::from_str_radix(it, 16).is_ok_and(|it| it > 0))
        }
        _ => false,
    };
    assert!(!map.is_empty() && map.lines().all(is_entry), "{map}");
}
