//! Every example does what its comments say.

use std::fs;

use crate::support::{ANYWARP, Outcome, Sandbox, repository};

#[test]
fn each_command_line_prints_what_it_says() {
    let mut checked = 0;
    for entry in fs::read_dir(repository().join("examples")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension == "py" || extension == "md") {
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        let comments = source.lines().map(|line| line.trim_start_matches(['/', ';', ' ']));
        let lines = comments.clone().filter_map(|line| line.strip_prefix("anywarp "));
        let results: Vec<_> = comments.filter_map(|line| line.strip_prefix("prints: ")).collect();
        assert!(!results.is_empty(), "{} shows no result", path.display());

        let sandbox = Sandbox::new();
        sandbox.write(path.file_name().unwrap(), &source);
        let outcomes = lines.map(|line| sandbox.run(line));
        let printed: Vec<_> = outcomes.map(|outcome| outcome.success().trim().to_owned()).collect();
        assert_eq!(printed, results);
        checked += 1;
    }
    assert!(checked > 0);
}

#[test]
fn the_demo_checks_its_result() {
    let sandbox = Sandbox::new();
    let mut demo = sandbox.program("python3");
    let report =
        Outcome::of(demo.arg(repository().join("examples/demo.py")).arg(ANYWARP)).success();
    assert!(report.contains("all 262,144 elements equal the exact product"), "{report}");
}
