//! What a person at a terminal gets: examples, completions, colour and a progress bar.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::FromRawFd;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::ptr::null_mut;

use crate::support::{self, Outcome, repository};
use crate::{float_file, sandbox};

/// What the command writes when its standard error is a terminal.
fn on_a_terminal(mut command: Command) -> String {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: the descriptors are new, so nothing else owns them; the other pointers may be null.
    let (mut ours, theirs) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut()), 0);
        for descriptor in [ours, theirs] {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    let mut child = command.stdout(Stdio::null()).stderr(theirs).spawn().unwrap();
    drop(command);
    let mut text = Vec::new();
    // The end of a terminal is an error.
    _ = ours.read_to_end(&mut text);
    child.wait().unwrap();
    String::from_utf8(text).unwrap()
}

fn with_colour(mut command: Command) -> Command {
    command.env("TERM", "xterm").env_remove("NO_COLOR").env_remove("CLICOLOR");
    command
}

#[test]
fn the_examples_in_the_help_run() {
    let sandbox = sandbox();
    sandbox.write("saxpy.cu", fs::read(repository().join("examples/saxpy.cu")).unwrap());
    sandbox.write("x.npy", float_file(&[1.0; 1000]));
    sandbox.write("y.npy", float_file(&[1.0; 1000]));
    for command in ["", "run", "bench", "compile", "inspect", "stages", "selftest"] {
        let help = sandbox.run(&format!("{command} --help")).success();
        let (_, examples) = help.split_once("Examples:\n").expect(&help);
        let lines = Vec::from_iter(examples.lines().filter_map(|it| it.strip_prefix("  anywarp ")));
        assert!(!lines.is_empty(), "{help}");
        for line in lines.into_iter().filter(|line| !line.contains("--device cuda")) {
            sandbox.run(line).success();
        }
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let sandbox = sandbox();
    sandbox.write("script", sandbox.run("completions bash").success());
    let complete = |words: &[&str]| {
        let script = r#"source ./script; COMP_WORDS=(anywarp "$@"); COMP_CWORD=$#
            _anywarp anywarp "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
        Outcome::of(sandbox.program("bash").args(["-c", script, "bash"]).args(words)).success()
    };
    assert_eq!(complete(&["be"]), "bench\n");
    assert_eq!(complete(&["run", "--time-"]), "--time-limit\n");
    for shell in ["zsh", "fish"] {
        assert!(sandbox.run(&format!("completions {shell}")).success().contains("time-limit"));
    }
}

#[test]
fn errors_have_colour_only_on_a_terminal() {
    let sandbox = sandbox();
    sandbox.write("bad.cu", "__global__ void k() { missing(\"error: \"); }");
    let command = || with_colour(sandbox.command("inspect bad.cu"));
    let shown = on_a_terminal(command());
    assert_eq!(shown.matches("\x1b[31merror:\x1b[0m").count(), 1, "{shown:?}");
    assert!(shown.contains("\x1b[32m"), "the carets are plain in {shown:?}");

    let mut plain = command();
    plain.env("NO_COLOR", "1");
    let plain = on_a_terminal(plain);
    assert!(plain.contains(": error: ") && !plain.contains("\x1b[31m"), "{plain:?}");
    assert!(!Outcome::of(&mut command()).stderr.contains('\x1b'));
}

#[test]
fn a_long_compile_shows_a_bar_on_a_terminal_and_clears_it() {
    let sandbox = sandbox();
    sandbox.write("slow", "#!/bin/sh\nsleep 1\nexec \"$REAL\" \"$@\"\n");
    fs::set_permissions(sandbox.path("slow"), fs::Permissions::from_mode(0o755)).unwrap();
    let command = |line| {
        let mut command = with_colour(sandbox.command(line));
        command.env("ANYWARP_COMPILER", "./slow").env("REAL", support::compiler());
        command
    };
    let shown = on_a_terminal(command("inspect k.cu --brief"));
    assert!(shown.contains("0/1") && shown.contains("compiling k.cu"), "{shown:?}");
    assert!(shown.ends_with("\x1b[2K"), "{shown:?}");
    assert_eq!(Outcome::of(&mut command("inspect k.cu --brief -D OTHER")).stderr, "");
}
