//! Runs device source that holds a list of `CHECK`s, as one thread on the host.

use anywarp_core::portable::DATA_LAYOUT;
use anywarp_library::{link_math, link_opencl};
use anywarp_llvm::{AttributePlace, Context, Module};

use crate::host;

/// Thread (0, 0, 0) of block (1, 2, 3), in a grid of (4, 5, 6) blocks of (2, 1, 1) threads.
fn launch() -> String {
    let indices = [
        ("thread.id", [0, 0, 0]),
        ("block.id", [1, 2, 3]),
        ("block.dim", [2, 1, 1]),
        ("grid.dim", [4, 5, 6]),
    ];
    let mut text = "define void @anywarp.barrier() { ret void }
                    define i32 @anywarp.dimensions() { ret i32 3 }\n"
        .to_owned();
    for (name, values) in indices {
        for (axis, value) in ["x", "y", "z"].into_iter().zip(values) {
            text += &format!("define i32 @anywarp.{name}.{axis}() {{ ret i32 {value} }}\n");
        }
    }
    for name in anywarp_core::portable::GLOBAL_OFFSET {
        text += &format!("define i64 @{name}() {{ ret i64 0 }}\n");
    }
    text
}

/// `ir` is `source` compiled for nvptx64. Its function `run` takes a flag for each line and two
/// scratch buffers, flags the lines that fail, and returns how many checks it made.
pub fn run_checks(source: &str, ir: &str) {
    let context = Context::default();
    let module = Module::parse(&context, ir.as_bytes(), "checks").unwrap();
    module.set_triple("");
    module.set_layout(DATA_LAYOUT);
    for function in module.functions() {
        function.remove_attribute(AttributePlace::Function, "target-features");
        function.remove_attribute(AttributePlace::Function, "target-cpu");
    }
    link_opencl(&module).unwrap();
    link_math(&module).unwrap();
    module.link(Module::parse(&context, launch().as_bytes(), "launch").unwrap()).unwrap();
    let library = host::load_portable(&module, "x86-64-v2");
    // SAFETY: the type is as documented above, and the library outlives the call.
    let run: extern "C" fn(*mut bool, &mut [u64; 64], &mut [u64; 64]) -> i32 =
        unsafe { host::function(&library, "run") };
    let mut failed = vec![false; source.lines().count() + 1];
    let checks = run(failed.as_mut_ptr(), &mut [0; 64], &mut [0; 64]);
    let failures: Vec<_> = source.lines().zip(&failed[1..]).filter(|line| *line.1).collect();
    assert!(failures.is_empty(), "{failures:#?}");
    assert_eq!(checks as usize, source.matches("  CHECK(").count());
}
