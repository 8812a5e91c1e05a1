//! Kernels so long that the compiler takes its cheaper ways.

use crate::support::Sandbox;

/// Runs `steps` copies of `step`, in which `N` is the copy's number, in 64 threads.
fn assert_gives(step: &str, steps: u32, expected: impl Iterator<Item = u32>) {
    let body: String = (0..steps).map(|n| step.replace('N', &n.to_string()) + "\n").collect();
    let sandbox = Sandbox::new();
    let start = "__shared__ unsigned s[64]; unsigned t = threadIdx.x, x = t;";
    sandbox.write(
        "k.cu",
        format!("__global__ void k(unsigned *out) {{ {start}\n{body} out[t] = x; }}"),
    );
    let expected = format!("out = {:?}\n", Vec::from_iter(expected));
    for option in ["", " --check"] {
        let line = format!("run k.cu{option} --kernel k --grid 1 --block 64 -- zeros:64");
        assert_eq!(sandbox.run(&line).success(), expected);
    }
}

#[test]
fn over_a_thousand_blocks() {
    let step = "s[t] = x; __syncthreads(); if (x % 3) x += s[63 - t] + N; __syncthreads();";
    let next = |s: Vec<u32>, n: u32| {
        let add = |(&x, &other): (&u32, &u32)| x.wrapping_add(other).wrapping_add(n);
        s.iter().zip(s.iter().rev()).map(|it| if it.0 % 3 == 0 { *it.0 } else { add(it) }).collect()
    };
    assert_gives(step, 200, (0..200).fold(Vec::from_iter(0..64), next).into_iter());
}

#[test]
fn thousands_of_instructions_in_one_block() {
    let step = "((volatile unsigned *)s)[t] = x * 3 + N; x ^= ((volatile unsigned *)s)[t] >> 1;";
    let next = |x: u32, n: u32| x ^ (x.wrapping_mul(3).wrapping_add(n) >> 1);
    assert_gives(step, 700, (0..64).map(|t| (0..700).fold(t, next)));
}
