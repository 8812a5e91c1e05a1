//! `include_dir!` cannot tell cargo that a kernel test was added.

fn main() {
    println!("cargo::rerun-if-changed=tests/kernels");
}
