//! The `anywarp` command; docs/command-line.md is its manual.

fn main() -> std::process::ExitCode {
    // SAFETY: no thread has been started yet.
    unsafe { anywarp_cli::main() }
}
