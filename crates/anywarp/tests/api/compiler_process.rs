//! Whatever the compiler process does, the application gets an error and can go on.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anywarp::{Compiler, ErrorKind, Options, Source};
use anywarp_core::protocol::{self, Greeting};

use crate::support::{FILL, Sandbox, assert_error, child_message, rerun};

/// A compiler that greets and then misbehaves, until the file `mended` exists.
fn faulty(sandbox: &Sandbox, greeting: &Greeting, misbehaviour: &str) -> Options {
    protocol::send(&mut fs::File::create(sandbox.path("greeting")).unwrap(), greeting).unwrap();
    let body = format!("[ -e mended ] && exec ./real\ncat greeting\n{misbehaviour}");
    sandbox.options().compiler(sandbox.script("faulty", &body))
}

fn wait_until(done: impl Fn() -> bool) {
    while !done() {
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The process id that a script writes to the file `pid`.
fn recorded_pid(sandbox: &Sandbox) -> i32 {
    let read = || fs::read_to_string(sandbox.path("pid")).ok()?.strip_suffix('\n')?.parse().ok();
    wait_until(|| read().is_some());
    read().unwrap()
}

fn has_ended(pid: i32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn a_failure_shows_its_cause_and_the_next_job_works() {
    let current = Greeting::current;
    let noisy = "head -c 1000000 /dev/zero | tr '\\0' x >&2; echo last words >&2; exit 3";
    let cases: [(Greeting, &str, &[&str]); 4] = [
        (current(), "echo 'LLVM ERROR: oh' >&2; kill -KILL $$", &["SIGKILL", "LLVM ERROR: oh"]),
        (current(), noisy, &["exit status: 3", "last words"]),
        (current(), r"printf '\1\0\0\0\0\0\0\0\177'; exec sleep 999", &["cannot be read"]),
        (Greeting { protocol: 0, release: "0.0.1".into() }, "", &["from anywarp 0.0.1"]),
    ];
    for (greeting, misbehaviour, words) in cases {
        let sandbox = Sandbox::new();
        let compiler = Compiler::new(&faulty(&sandbox, &greeting, misbehaviour)).unwrap();
        let result = compiler.build(Source::cuda(FILL));
        assert!(result.as_ref().is_err_and(|error| error.to_string().len() < 20_000));
        assert_error(result, ErrorKind::Compiler, words);
        sandbox.write("mended", "");
        assert_eq!(compiler.build(Source::cuda(FILL)).unwrap().kernels().len(), 1);
    }
}

#[test]
fn another_program_is_refused_by_its_first_bytes() {
    for body in ["exec yes", "echo hello there world; exec cat > /dev/null"] {
        let sandbox = Sandbox::new();
        let compiler = Compiler::new(&sandbox.options().compiler(sandbox.script("other", body)));
        let result = compiler.unwrap().build(Source::cuda(FILL));
        assert_error(result, ErrorKind::Compiler, &["not anywarp-compiler's greeting"]);
    }
}

#[test]
fn a_hang_is_stopped_whether_or_not_the_job_was_taken() {
    // The larger source does not fit the socket's buffer.
    for source_bytes in [1, 8 << 20] {
        let sandbox = Sandbox::new();
        let options = faulty(&sandbox, &Greeting::current(), "exec sleep 999");
        let compiler = Compiler::new(&options.compile_time_limit(Duration::from_millis(200)));
        let result = compiler.unwrap().build(Source::cuda(vec![b' '; source_bytes]));
        assert_error(result, ErrorKind::Compiler, &["no answer within 200ms"]);
    }
}

#[test]
fn one_process_serves_until_it_is_killed_or_dropped() {
    let sandbox = Sandbox::new();
    let options =
        sandbox.options().compiler(sandbox.script("wrapper", "echo $$ > pid; exec ./real"));
    let compiler = Compiler::new(&options).unwrap();
    let build = |value: &str| {
        compiler.build(Source::cuda(FILL).define("VALUE", value)).unwrap();
        recorded_pid(&sandbox)
    };
    // The process must survive the thread that caused it to start.
    let first = std::thread::scope(|scope| scope.spawn(|| build("1")).join().unwrap());
    assert_eq!(build("2"), first);

    // SAFETY: the process is this test's own child, and has not been reaped.
    unsafe { libc::kill(first, libc::SIGKILL) };
    let threads = format!("/proc/{first}/task");
    wait_until(|| has_ended(first) && fs::read_dir(&threads).unwrap().count() == 1);
    let second = build("3");
    assert!(second != first && !has_ended(second));
    drop(compiler);
    assert!(!Path::new(&format!("/proc/{second}")).exists());
}

#[test]
fn a_busy_compiler_ends_with_a_killed_application() {
    if let Some(path) = child_message() {
        let options = Options::new().cache_directory(format!("{path}.cache")).compiler(path);
        panic!("{:?}", Compiler::new(&options).unwrap().build(Source::cuda(FILL)));
    }
    let sandbox = Sandbox::new();
    let busy = sandbox.script("busy", "echo $$ > pid; exec sleep 60");
    let mut application = rerun(busy.to_str().unwrap());
    let mut application = application.stdout(std::process::Stdio::null()).spawn().unwrap();
    let compiler = recorded_pid(&sandbox);
    application.kill().unwrap();
    application.wait().unwrap();
    let pause = |_| std::thread::sleep(Duration::from_millis(10));
    assert!((0..3000).map(pause).any(|()| has_ended(compiler)), "the compiler was left running");
}

#[test]
fn a_configured_compiler_is_the_only_one_tried() {
    let sandbox = Sandbox::new();
    for path in [sandbox.path("missing"), sandbox.write("not executable", ""), sandbox.path("")] {
        let result =
            Compiler::new(&sandbox.options().compiler(&path)).unwrap().build(Source::cuda(FILL));
        assert_error(result, ErrorKind::Compiler, &[path.to_str().unwrap(), "cargo install"]);
    }
}
