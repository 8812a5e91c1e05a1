//! What can be checked of the host code for a Mac, without one.

#![cfg(test)]

mod support;

#[test]
fn the_command_and_its_libraries_compile_for_macos() {
    support::cross::cargo("check --target aarch64-apple-darwin");
}
