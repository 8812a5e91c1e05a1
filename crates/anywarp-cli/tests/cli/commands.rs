//! What each subcommand prints and writes when all is well.

use std::os::unix::process::CommandExt;

use serde_json::json;

use crate::support::Outcome;
use crate::{KERNELS, int_file, one_thread, sandbox};

#[test]
fn repeat_times_more_launches_and_saves_the_first() {
    let sandbox = sandbox();
    sandbox.write("a.npy", int_file(5));
    let line = "run k.cu --kernel count --grid 1 --block 1 --device cpu --repeat 3";
    let outcome = sandbox.run(&format!("{line} --json -- inout:a.npy zeros:1"));
    assert_eq!(outcome.stderr, "second = [10]\n");
    assert_eq!(sandbox.read("a.npy"), int_file(6));

    let report = outcome.json();
    let keys: Vec<_> = report.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["cache", "compile_ms", "launch_ms"]);
    let launches = report["launch_ms"].as_array().unwrap();
    assert_eq!(launches.len(), 3);
    assert!(launches.iter().chain([&report["compile_ms"]]).all(|ms| ms.as_f64().unwrap() > 0.0));

    let text = sandbox.run(&format!("{line} -- zeros:1 zeros:1")).success();
    assert!(text.starts_with("first = [1]\nsecond = [10]\ncompile: "), "{text}");
    assert!(text.contains("(cache hit)") && text.contains("(median of 3)"), "{text}");
}

#[test]
fn json_without_repeat_times_no_launch() {
    let line = "run k.cu --kernel count --grid 1 --block 1 --json -- zeros:1 zeros:1";
    assert_eq!(sandbox().run(line).json()["launch_ms"], json!([]));
}

#[test]
fn source_is_bytes_however_it_was_saved() {
    let sandbox = sandbox();
    let windows = KERNELS.replace('\n', "\r\n");
    let name = "noyau été: 1.txt";
    sandbox.write(name, [b"\xef\xbb\xbf// caf\xe9\r\n", windows.as_bytes()].concat());
    let line = format!("run '{name}' --language cuda --kernel count --grid 1 --block 1 -- [1] [2]");
    assert_eq!(sandbox.run(&line).success(), "first = [2]\nsecond = [12]\n");
}

#[test]
fn compile_writes_each_form() {
    let sandbox = sandbox();
    let compile = |options: &str, output: &str| {
        assert_eq!(sandbox.run(&format!("compile k.cu {options} -o {output}")).success(), "");
        String::from_utf8_lossy(&sandbox.read(output)).into_owned()
    };
    let all = compile("--target cpu --emit binary", "all");
    assert!(all.starts_with("\x7fELF") && all.contains("saxpy") && all.contains("count"));
    let one = compile("--target cpu --kernel count", "one.so");
    assert!(one.starts_with("\x7fELF") && !one.contains("saxpy") && one.contains("count"));

    assert!(compile("--target cpu --kernel saxpy --emit llvm-ir", "ir").contains("define "));
    assert!(compile("--target x86-64-v4 --kernel saxpy --emit asm", "wide").contains("zmm"));
    let narrow = compile("--target x86-64-v2 --kernel saxpy", "narrow.s");
    assert!(narrow.contains("xmm") && !narrow.contains("ymm"));
}

#[test]
fn inspect_describes_kernels_globals_and_targets() {
    let sandbox = sandbox();
    sandbox.write(
        "k.cu",
        "__device__ int hits[3];\nstruct S { char tag; float2 at; };\n\
         __global__ void __launch_bounds__(64) mark(S s, const float *x) { hits[s.tag] = *x; }",
    );
    let text = sandbox.run("inspect k.cu").success();
    for part in ["kernel mark(S s, const float *x)", "global hits (12 bytes)", "targets cpu"] {
        assert!(text.contains(part), "{text}");
    }

    let report = sandbox.run("inspect k.cu --json").json();
    let [hits] = &report["globals"].as_array().unwrap()[..] else { panic!("{report}") };
    let described = ["name", "size", "read_only"].map(|member| hits[member].clone());
    assert_eq!(described, [json!("hits"), json!(12), json!(false)]);
    assert_eq!(report["targets"][0], "cpu");
    let kernel = &report["kernels"][0];
    assert_eq!(kernel["location"], json!({"file": "k.cu", "line": 3}));
    assert_eq!(kernel["max_block_threads"], 64);
    assert_eq!(kernel["parameters"][0]["layout"]["fields"][1]["offset"], 8);
    assert_eq!(
        kernel["parameters"][1],
        json!({"name": "x", "type": "const float *", "offset": 16, "align": 8, "layout":
            {"kind": "pointer", "dtype": "float32", "read_only": true, "size": 8}})
    );
}

#[test]
fn devices_lists_every_kind() {
    let text = sandbox().run("devices").success();
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
    let mut kinds: Vec<_> = rows.iter().filter_map(|row| row[0].split(':').next()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["cpu", "cuda", "hip", "metal"]);
    assert_eq!((rows[0][1], rows[rows.len() - 1][1]), ("available", "unavailable"));
    assert!(rows.iter().all(|row| row.len() > 2), "each has a description or a reason");
}

#[test]
fn the_log_goes_to_standard_error() {
    let sandbox = sandbox();
    let outcome = Outcome::of(sandbox.command("inspect k.cu --json").env("ANYWARP_LOG", "info"));
    assert!(outcome.stderr.contains("compiled"), "{outcome:?}");
    assert_eq!(outcome.json()["kernels"].as_array().unwrap().len(), 4);
}

#[test]
fn a_closed_pipe_is_a_failure_and_not_a_signal() {
    let sandbox = sandbox();
    let run = one_thread("count", "out:a.npy:int32:1 zeros:1");
    for line in ["--help", "devices", "cache stats", "inspect k.cu", &run] {
        let mut command = sandbox.command(line);
        // The pipe is made in the child, where no other test's fork can hold its reading end open.
        // SAFETY: the closure makes only async-signal-safe calls, on descriptors of its own.
        unsafe {
            command.pre_exec(|| {
                let mut ends = [0; 2];
                libc::pipe(ends.as_mut_ptr());
                libc::close(ends[0]);
                libc::dup2(ends[1], libc::STDOUT_FILENO);
                libc::dup2(ends[1], libc::STDERR_FILENO);
                Ok(())
            })
        };
        assert_eq!(command.env("ANYWARP_LOG", "debug").status().unwrap().code(), Some(1), "{line}");
    }
    assert!(!sandbox.path("a.npy").exists());
}

#[test]
fn the_file_may_follow_a_single_target() {
    let sandbox = sandbox();
    sandbox.run("compile k.cu --kernel count --target cpu -o first.s").success();
    sandbox.run("compile --kernel count --target cpu k.cu -o second.s").success();
    assert_eq!(sandbox.read("first.s"), sandbox.read("second.s"));
    sandbox.refuses("compile --target cpu x86-64-v2 k.cu -o o.s", 2, &["put FILE first"]);
    sandbox.refuses("compile --target cpu -o o.s", 2, &["<FILE>"]);
}

#[test]
fn a_template_that_is_never_instantiated_is_explained() {
    let sandbox = sandbox();
    sandbox.write("t.cu", "template <class T> __global__ void k(T *out) { *out = 1; }");
    for line in ["run t.cu --kernel k --grid 1 --block 1", "compile t.cu --target cpu -o t.s"] {
        sandbox.refuses(
            line,
            1,
            &["a template counts only once the source or a name expression instantiates it"],
        );
    }
}

#[test]
fn inspect_says_which_lines_stay_slow() {
    let sandbox = sandbox();
    sandbox.write(
        "k.cu",
        "__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) * fib(n - 2) + 1; }\n\
         __global__ void slow(const int *at, int *x) {\n\
             int value = x[at[threadIdx.x]];\n\
             value = fib(value);\n\
             x[value] = threadIdx.x;\n\
         }\n\
         __global__ void columns(int *x) { x[threadIdx.y * 100] = 1; }\n\
         __global__ void fast(int *x) { x[threadIdx.x]++; }\n\
         __global__ void refused() { asm(\"wgmma.fence.sync.aligned;\"); }",
    );
    let slow_lines = |options: &str, name: &str| {
        let report = sandbox.run(&format!("inspect k.cu --json {options}")).json();
        let kernels = report["kernels"].as_array().unwrap();
        let kernel = kernels.iter().find(|kernel| kernel["name"] == name).unwrap();
        let remarks = kernel["cpu"]["slow"].as_array().unwrap().iter();
        Vec::from_iter(remarks.map(|it| json!([it["location"]["line"], it["kind"]])))
    };
    let expected = [json!([3, "gather"]), json!([4, "call"]), json!([5, "scatter"])];
    assert_eq!(slow_lines("", "slow"), expected);
    assert!(slow_lines("", "fast").is_empty());
    assert_eq!(slow_lines("--block 1,32", "columns"), [json!([7, "scatter"])]);

    let text = sandbox.run("inspect k.cu").success();
    for part in ["slow: k.cu:3:", "is a gather", "fully vectorised", "not for the CPU: k.cu:9:"] {
        assert!(text.contains(part), "{text}");
    }
    assert!(!sandbox.run("inspect k.cu --brief").success().contains("CPU"));
    sandbox.refuses("inspect k.cu --block 2048", 1, &["1024"]);
}
