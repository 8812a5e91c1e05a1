//! Every module must pass LLVM 14's verifier, and hold nothing that Apple's compiler is known to
//! get wrong.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use anywarp::TargetFamily;
use anywarp_cli::kernel_tests::TestFile;

use crate::support::{Outcome, Sandbox, has_turn};
use crate::{FUNCTIONS, declarations, disassemble};

/// Checks `out.air`, and gives its text.
fn checked(sandbox: &Sandbox) -> String {
    // LLVM 14 does not know AIR's triple.
    let mut verifier = Command::new("opt-14");
    verifier.args(["-mtriple=x86_64", "-verify", "-disable-output"]).arg(sandbox.path("out.air"));
    Outcome::of(&mut verifier).success();

    let text = disassemble(sandbox, "out.air");
    for function in declarations(&text) {
        assert!(FUNCTIONS.lines().any(|known| known == function), "{function} is declared");
    }
    let mut byte_offsets = HashSet::new();
    for line in text.lines() {
        if line.starts_with("define ") {
            byte_offsets.clear();
        }
        let Some(instruction) = line.strip_prefix("  ") else { continue };
        let words: Vec<_> = instruction.split([' ', ',']).filter(|it| !it.is_empty()).collect();
        for word in ["unreachable", "addrspacecast", "double", "bfloat", "i128", "extractvalue"] {
            assert!(!words.contains(&word), "{line}");
        }
        if let [result, "=", "getelementptr", "i8", operands @ ..] = &words[..] {
            assert!(!operands.iter().any(|it| byte_offsets.contains(it)), "a chain at {line}");
            byte_offsets.insert(*result);
        }
    }
    text
}

#[test]
fn llvm_14_accepts_the_kernel_tests() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    let (sandbox, mut done) = (Sandbox::new(), HashSet::new());
    let files = TestFile::read_all(&directory).unwrap().into_iter().enumerate();
    for (_, file) in files.filter(|it| has_turn(it.0, 0, 3)) {
        for run in file.runs.iter().filter(|run| run.skip(TargetFamily::Metal).is_none()) {
            let (kernel, options) = (run.option("--kernel").unwrap(), file.source_options(run));
            if !done.insert((file.name.clone(), kernel.to_owned(), options.clone())) {
                continue;
            }
            let mut command = sandbox.command("compile --target metal -o out.air --kernel");
            let outcome = Outcome::of(command.arg(kernel).arg(&file.path).args(options));
            if outcome.status.success() {
                checked(&sandbox);
            } else {
                let is_expected =
                    !run.errors.is_empty() && run.check_messages(&outcome.stderr).is_ok();
                assert!(is_expected, "{}: {}\n{}", file.name, run.line, outcome.stderr);
            }
        }
    }
    assert!(done.len() > 30, "only {} kernels were found", done.len());
}

#[test]
fn each_target_has_its_versions_and_its_fence() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "two.cu",
        "
        extern \"C\" __global__ void publish(int *p) { p[0] = 1; __threadfence(); p[1] = 1; }
        extern \"C\" __global__ __launch_bounds__(96) void clear(int *p) { *p = 0; }",
    );
    for (target, triple, air, language, has_fence) in [
        ("metal", "air64_v26-apple-macosx14.0.0", "2, i32 6", "3, i32 1", false),
        ("metal-macos14", "air64_v26-apple-macosx14.0.0", "2, i32 6", "3, i32 1", false),
        ("metal-macos15", "air64_v27-apple-macosx15.0.0", "2, i32 7", "3, i32 2", true),
        ("metal-macos26", "air64_v28-apple-macosx26.0.0", "2, i32 8", "4, i32 0", true),
    ] {
        let outcome =
            sandbox.run(&format!("compile two.cu --target {target} --emit air -o out.air"));
        assert_eq!(outcome.stderr.contains("has no fence"), !has_fence, "{outcome:?}");
        outcome.success();
        let text = checked(&sandbox);
        for expected in [
            &format!("target triple = \"{triple}\""),
            &format!("= !{{i32 {air}, i32 0}}"),
            &format!("= !{{!\"Metal\", i32 {language}, i32 0}}"),
            "* @publish, !",
            "* @clear, !",
            "!\"air.max_work_group_size\", i32 96",
        ] {
            assert!(text.contains(expected), "no `{expected}` in:\n{text}");
        }
        assert_eq!(text.contains("call void @air.atomic.fence(i32 3, i32 5, i32 2)"), has_fence);
    }
    sandbox.refuses("compile two.cu --target metal-macos13 -o old.air", 2, &["metal-macos15"]);
    sandbox.refuses("compile two.cu --target sm_90 -o other.air", 1, &["only Metal's code"]);
}

/// A kernel's AIR.
fn air(source: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("kernel.cu", source);
    sandbox.run("compile kernel.cu --target metal -o out.air").success();
    checked(&sandbox)
}

#[test]
fn a_pointer_with_one_target_is_not_tested() {
    let text = air("
        struct View { float *data; };
        __device__ float *table;
        __global__ void sum(View view, float **rows, int n) {
            __shared__ float tile[64];
            float own[8] = {}, *volatile kept = tile;
            own[n] = view.data[n] + rows[n][n] + table[n];
            kept[threadIdx.x] = own[threadIdx.x];
            __syncthreads();
            view.data[0] = tile[n];
        }");
    assert!(!text.contains("  br ") && !text.contains("  switch "), "{text}");
    assert!(text.contains("load float, float addrspace(3)*"), "{text}");
}

/// The harness has one coherent memory, so only the code can show this.
#[test]
fn device_memory_is_accessed_by_atomics_where_blocks_communicate() {
    let is_plain = |body: &str| {
        let text = air(&format!("__global__ void k(float *a, float *b) {{ {body} }}"));
        text.contains("load float, float addrspace(1)*")
    };
    assert!(is_plain("*a = *b; __threadfence_block();"));
    assert!(is_plain("assert(a); printf(\"%f\", atomicAdd(a, *b));"));
    assert!(!is_plain("*a = *b; __threadfence();"));
    assert!(!is_plain("*a = *(volatile float *)b;"));
    assert!(!is_plain("*(void **)a = malloc(*b);"));
}
