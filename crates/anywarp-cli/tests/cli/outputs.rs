//! How output files are checked and replaced.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::support::{ANYWARP, Outcome};
use crate::{int_file, one_thread, sandbox};

#[test]
fn permissions_and_symbolic_links_are_kept() {
    let sandbox = sandbox();
    sandbox.write("data/a.npy", int_file(5));
    fs::set_permissions(sandbox.path("data/a.npy"), Permissions::from_mode(0o640)).unwrap();
    symlink("data/a.npy", sandbox.path("link")).unwrap();
    symlink("b.npy", sandbox.path("data/dangling")).unwrap();
    sandbox.run(&one_thread("count", "inout:link out:data/dangling:int32:1")).success();

    assert_eq!(sandbox.read("data/a.npy"), int_file(6));
    assert_eq!(sandbox.read("data/b.npy"), int_file(10));
    assert!(sandbox.path("link").is_symlink() && sandbox.path("data/dangling").is_symlink());
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("data/a.npy"), 0o640);
    assert_eq!(mode("data/b.npy"), mode("k.cu"), "a new file gets the umask's permissions");
    assert_eq!(fs::read_dir(sandbox.path("data")).unwrap().count(), 3);
}

#[test]
fn bad_outputs_are_caught_before_the_launch() {
    let sandbox = sandbox();
    sandbox.write("a.npy", int_file(0));
    sandbox.write("directory/file", "");
    symlink("a.npy", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("a.npy"), sandbox.path("hard")).unwrap();
    // `fail` would trap if it were launched.
    for (output, text) in [
        ("absent/b.npy", "cannot write absent/b.npy: No such file"),
        ("a.npy/b.npy", "Not a directory"),
        ("directory", "names a directory"),
        ("absent/", "names a directory"),
        ("k.cu", "it is the source file"),
        ("directory/../a.npy", "the same file"),
        ("soft", "the same file"),
        ("hard", "the same file"),
    ] {
        let line = one_thread("fail", &format!("inout:a.npy out:{output}:int32:1"));
        sandbox.refuses(&line, 1, &[text]);
    }
    let line = one_thread("fail", "out:new.npy:int32:1 out:./new.npy:int32:1");
    sandbox.refuses(&line, 1, &["the same file"]);
    sandbox.refuses("compile k.cu --target cpu -o k.cu", 1, &["it is the source file"]);
}

#[test]
fn an_input_may_be_an_output_too() {
    let sandbox = sandbox();
    sandbox.write("a.npy", int_file(5));
    sandbox.run(&one_thread("copy", "4 in:a.npy out:a.npy:int32:1")).success();
    assert_eq!(sandbox.read("a.npy"), int_file(5));
}

#[test]
fn a_failed_write_changes_no_output() {
    let sandbox = sandbox();
    sandbox.write("a.npy", int_file(5));
    sandbox.run(&one_thread("count", "zeros:1 zeros:1")).success();
    let before = sandbox.snapshot();
    let line = shlex::split(&one_thread("count", "inout:a.npy out:b.npy:int32:1000000")).unwrap();
    let mut limited = sandbox.program("sh");
    limited.args(["-c", r#"ulimit -f 2000; exec "$0" "$@""#, ANYWARP]).args(line);
    Outcome::of(&mut limited).assert_failure(1, &["cannot write b.npy", "File too large"]);
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_pipe_is_written_and_not_replaced() {
    let sandbox = sandbox();
    let line = shlex::split(&one_thread("count", "out:pipe:int32:1 out:b.npy:int32:1")).unwrap();
    let script = r#"mkfifo pipe; cat pipe >copy & "$0" "$@" && test -p pipe && wait"#;
    Outcome::of(sandbox.program("sh").args(["-c", script, ANYWARP]).args(line)).success();
    assert_eq!(sandbox.read("copy"), int_file(1));

    let line = "compile k.cu --target cpu --kernel count --emit llvm-ir -o /dev/stdout";
    assert!(sandbox.run(line).success().contains("define "));
}

#[test]
fn an_interruption_leaves_no_staged_file() {
    let sandbox = sandbox();
    sandbox.write("a.npy", int_file(5));
    let before = sandbox.snapshot();
    let line = "run k.cu --kernel count --grid 1 --block 1 --repeat 4000000000 -- inout:a.npy [0]";
    let mut child = sandbox.command(line).stdout(Stdio::piped()).spawn().unwrap();
    // Arrays are printed once the files are staged.
    let printed = BufReader::new(child.stdout.take().unwrap()).lines().next();
    // SAFETY: the process is our own child, and has not been waited for.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(printed.unwrap().unwrap(), "second = [10]");
    assert_eq!(sandbox.snapshot(), before);
}
