//! Mistakes in piglit's own tests, which its runner's looser comparison lets pass.
//!
//! The files stay unedited and nothing is skipped: a result is held to the value that OpenCL C
//! specifies instead.

use anyhow::{Context, Result};

use crate::header::Section;
use crate::values::Values;

/// Part of a kernel's name, an output's index, a work-item, and the right value there.
const CORRECTIONS: [(&str, usize, usize, &str); 10] = [
    ("fdiv_4_y_f", 0, 10, "inf"),   // 4 / 0, given as NaN
    ("_copysign_float", 0, 5, "4"), // copysign(-4, NaN), given as NaN
    ("_fmod_float", 0, 5, "3"),     // fmod(3, inf), given as NaN
    ("_pow_float", 0, 5, "0"),      // pow(2147483647, -inf), given as inf
    ("_tgamma_float", 0, 3, "inf"), // tgamma(0), given as NaN
    ("_lgamma_float", 0, 3, "inf"), // lgamma(0), given as NaN
    ("_lgamma_r_", 0, 3, "inf"),    // the same
    ("_lgamma_r_", 1, 1, "1"),      // the sign of gamma(1.5), given as -1
    ("_lgamma_r_", 1, 3, "0"),      // the sign of gamma(0), which OpenCL defines as 0
    ("_lgamma_r_", 1, 5, "0"),      // the sign of gamma(NaN), which is unspecified; 0 is our choice
];

pub fn correct(kernel: &str, test: &Section, outputs: &mut [Values]) -> Result<()> {
    for (_, index, item, value) in CORRECTIONS.into_iter().filter(|it| kernel.contains(it.0)) {
        let items = test.get("global_size").and_then(|sizes| sizes.split_whitespace().next());
        let output = outputs.iter_mut().find(|output| output.index == index);
        output.context("no such output")?.set(item, items.context("no size")?.parse()?, value)?;
    }
    Ok(())
}

/// In these kernels all work-items of a group store to one `local` variable, with no barrier.
pub fn races_in_a_block(kernel: &str) -> bool {
    kernel.ends_with("_local_float")
}
