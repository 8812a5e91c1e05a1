//! The fixed slice of other people's kernels; `make corpora` runs them all. See docs/corpora.md.

#![cfg(test)]

mod support;

use support::{ANYWARP, Outcome, Sandbox, compiler, repository};

#[test]
fn the_slice_of_each_corpus_passes() {
    compiler();
    let python = repository().join("target/tools/bin/python");
    assert!(python.exists(), "{} is missing: run `.ci/setup --test`", python.display());
    let sandbox = Sandbox::new();
    let mut command = sandbox.program(python);
    command.current_dir(repository()).args(["-m", "corpora", "--slice", "--anywarp", ANYWARP]);
    let outcome = Outcome::of(&mut command);
    assert!(outcome.status.success(), "{}{}", outcome.stdout, outcome.stderr);
}
