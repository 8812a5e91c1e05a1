//! Compiles each file of `diagnostics/` for Metal. A line that ends in `// error: TEXT` or
//! `// warning: TEXT` must get such a message, and no other line may get any.

use std::fs;
use std::path::Path;

use crate::support::Sandbox;

#[test]
fn each_message_is_at_its_line() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/air/diagnostics");
    let (sandbox, mut failures) = (Sandbox::new(), Vec::new());
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let source = fs::read_to_string(&path).unwrap();
        sandbox.write(name, &source);
        let outcome = sandbox.run(&format!("compile {name} --target metal -o {name}.metallib"));

        let mut messages: Vec<_> =
            outcome.stderr.lines().filter(|it| !it.starts_with(' ')).collect();
        let mut is_refused = false;
        for (number, line) in (1..).zip(source.lines()) {
            for severity in ["error", "warning"] {
                let Some((_, text)) = line.split_once(&format!(" // {severity}: ")) else {
                    continue;
                };
                is_refused |= severity == "error";
                let is_it = |message: &&str| {
                    message.starts_with(&format!("{name}:{number}:"))
                        && message.contains(&format!(" {severity}: "))
                        && message.contains(text)
                };
                match messages.iter().position(is_it) {
                    Some(index) => drop(messages.remove(index)),
                    None => failures.push(format!("{name}:{number}: no {severity} `{text}`")),
                }
            }
        }
        failures.extend(messages.iter().map(|message| format!("unexpected: {message}")));
        let result = (outcome.status.code(), sandbox.path(format!("{name}.metallib")).exists());
        if result != (Some(is_refused.into()), !is_refused) {
            failures
                .push(format!("{name}: the status, and whether there is a library: {result:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_refusal_shows_the_calls_that_lead_to_it() {
    let sandbox = Sandbox::new();
    sandbox.write("double.cu", include_str!("diagnostics/double.cu"));
    let texts = ["in `logistic`", "called from `computes` at double.cu:13"];
    sandbox.refuses("compile double.cu --target metal -o out.metallib", 1, &texts);
    sandbox.run("compile double.cu --target metal --double-as-float -o out.metallib").success();
}
