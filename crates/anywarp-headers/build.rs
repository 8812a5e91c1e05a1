//! `include_dir!` cannot tell cargo that a header was added.

fn main() {
    println!("cargo::rerun-if-changed=include");
}
