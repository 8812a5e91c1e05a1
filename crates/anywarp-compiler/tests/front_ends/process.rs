//! The `anywarp-compiler` program.

use std::fs;
use std::process::{Command, Output, Stdio};

use anywarp_core::protocol::{self, Greeting, Request, Response};
use anywarp_core::{CompileErrorKind, CpuLevel, Emit, ImageJob, Target, UnitJob};

use crate::job;

fn compiler() -> Command {
    Command::new(env!("CARGO_BIN_EXE_anywarp-compiler"))
}

fn converse(command: Command, jobs: Vec<UnitJob>) -> (Vec<Response>, Output) {
    exchange(command, jobs.into_iter().map(Request::Unit).collect())
}

/// Sends the requests and then ends the input. The output must hold nothing but the conversation.
fn exchange(mut command: Command, requests: Vec<Request>) -> (Vec<Response>, Output) {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let send = move || requests.iter().try_for_each(|request| protocol::send(&mut input, request));
    let sender = std::thread::spawn(send);
    let output = child.wait_with_output().unwrap();
    sender.join().unwrap().unwrap();
    let (mut rest, mut responses) = (&output.stdout[..], Vec::new());
    assert_eq!(protocol::receive::<Greeting>(&mut rest).unwrap(), Greeting::current());
    while !rest.is_empty() {
        responses.push(protocol::receive(&mut rest).unwrap());
    }
    (responses, output)
}

#[test]
fn tells_its_version() {
    let output = compiler().arg("--version").output().unwrap();
    assert_eq!(
        output.stdout,
        format!("anywarp-compiler {}\n", env!("CARGO_PKG_VERSION")).as_bytes()
    );
    assert_eq!(compiler().arg("k.cu").output().unwrap().status.code(), Some(2));
}

#[test]
fn serves_jobs_in_order_and_in_silence() {
    let good = job("k.cu", "#warning careful\n__global__ void k() {}");
    let (responses, output) = converse(compiler(), vec![good.clone(), job("k.cu", "oops"), good]);
    assert!(matches!(responses[..], [Response::Unit(..), Response::Failed(_), Response::Unit(..)]));
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn ignores_the_include_paths_of_the_environment() {
    let root = tempfile::tempdir().unwrap();
    fs::write(root.path().join("stray.h"), "").unwrap();
    let mut command = compiler();
    command.envs(["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"].map(|name| (name, root.path())));
    let (responses, _) = converse(command, vec![job("k.cu", "#include <stray.h>")]);
    assert!(matches!(&responses[0], Response::Failed(e) if e.to_string().contains("not found")));
}

#[test]
fn has_the_stack_for_a_long_expression() {
    let source = format!("__global__ void k(int *p, int x) {{ *p = {}x; }}", "x + ".repeat(5000));
    let (responses, _) = converse(compiler(), vec![job("k.cu", source)]);
    assert!(matches!(responses[..], [Response::Unit(..)]));
}

#[test]
fn an_unusable_temporary_directory_is_not_called_an_internal_error() {
    let (unit, _) = anywarp_compiler::compile_unit(&job("k.cu", "__global__ void k() {}")).unwrap();
    let (target, emit) = (Target::Cpu(CpuLevel::V2), Emit::Binary);
    let job = ImageJob {
        unit,
        kernels: vec![0],
        target,
        facts: Default::default(),
        emit,
        runtime: None,
        vendor: Default::default(),
    };
    let (mut command, root) = (compiler(), tempfile::tempdir().unwrap());
    command.env("TMPDIR", root.path().join("absent"));
    let (responses, _) = exchange(command, vec![Request::Image(job)]);
    let Response::Failed(error) = &responses[0] else { panic!("it compiled") };
    assert_eq!(error.kind, CompileErrorKind::Unsupported);
    assert!(error.to_string().contains("set TMPDIR to a writable directory"), "{error}");
}

#[test]
fn a_fatal_error_gives_its_reason_and_an_exit_status() {
    // LLVM's reader itself verifies a module that has debug information, and gives up on a fault.
    let source = r#"
        define i32 @f() { %a = add i32 %a, 1
                          ret i32 %a }
        !llvm.module.flags = !{!0}
        !0 = !{i32 2, !"Debug Info Version", i32 3}"#;
    let (responses, output) = converse(compiler(), vec![job("k.ll", source)]);
    let reason = String::from_utf8_lossy(&output.stderr);
    assert!(responses.is_empty() && reason.contains("Only PHI nodes may reference"), "{reason}");
    assert!(reason.contains("aborted while reading LLVM IR"), "{reason}");
    assert!(reason.contains("(compiling k.ll)"), "{reason}");
    assert_eq!(output.status.code(), Some(70), "{reason}");
}
