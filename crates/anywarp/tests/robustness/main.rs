//! anywarp under abuse; docs/robustness.md has the commands for the long forms of these tests.

#![cfg(test)]
#![cfg(target_os = "linux")]

mod killing;
mod limits;
mod malformed;
mod processes;
mod soak;
#[allow(dead_code, reason = "it serves several programs of tests")]
#[path = "../api/support.rs"]
mod support;
