//! The mtl-info crate, which others wrote from Apple's libraries, must be able to read ours.

use std::process::Command;

use crate::disassemble;
use crate::support::{Outcome, Sandbox, repository};

#[test]
fn an_independent_reader_finds_each_kernel_and_its_module() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cu",
        "extern \"C\" __global__ void first(int *p) { *p = 1234; }
         template <int N> __global__ void second(int *p) { *p = N; }
         template __global__ void second<5678>(int *);",
    );
    let reader = || {
        let mut reader = Command::new(repository().join("target/mtl-info/bin/mtl-info"));
        reader.arg(sandbox.path("k.metallib")).args(["--verbosity", "0"]);
        reader
    };
    let kernels = [("first", 1234), ("_Z6secondILi5678EEvPi", 5678)];
    for target in ["metal", "metal-macos15", "metal-macos26"] {
        sandbox.run(&format!("compile k.cu --target {target} -o k.metallib")).success();
        let listed = kernels.map(|(name, _)| format!("Function Name: {name}\n")).concat();
        assert_eq!(Outcome::of(reader().arg("list")).success(), listed);
        for (name, value) in kernels {
            let output = reader().args(["bitcode", "--with-name", name]).output().unwrap();
            sandbox.write("k.air", output.stdout);
            let text = disassemble(&sandbox, "k.air");
            assert!(text.contains(&format!("define void @{name}(")), "{text}");
            assert!(text.contains(&format!("store i32 {value},")), "{text}");
        }
    }
}
