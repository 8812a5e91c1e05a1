//! Checks the PTX of each file in `code/` as its comments say. ptxas must accept that PTX too.
//!
//! ```text
//! // compile: --kernel NAME --target sm_90      what follows `anywarp compile FILE`
//! // libdevice: on                              with the wheel's libdevice
//! // has: TEXT                                  in the PTX, with each run of blanks as one space
//! // lacks: TEXT
//! // error: TEXT                                it is refused, with TEXT in the message
//! ```

use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};

use crate::support::{Outcome, Sandbox};

pub fn trials() -> impl Iterator<Item = Trial> {
    fs::read_dir(crate::tests_folder().join("nvidia/code")).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        Trial::test(format!("code::{}", path.file_name().unwrap().display()), move || check(&path))
    })
}

fn check(path: &Path) -> Result<(), Failed> {
    let (sandbox, text) = (Sandbox::new(), fs::read_to_string(path)?);
    let comments =
        text.lines().filter_map(|line| line.strip_prefix("// ").or(line.strip_prefix("; ")));
    let directives: Vec<_> =
        comments.filter_map(|it| it.split_once(": ")).filter(|it| !it.0.contains(' ')).collect();
    assert!(!directives.is_empty(), "the file has no `compile:` line");
    for case in directives.chunk_by(|_, next| next.0 != "compile") {
        let [("compile", options), checks @ ..] = case else {
            panic!("`compile:` should come first")
        };
        assert!(!checks.is_empty(), "nothing is checked for `{options}`");
        let compile = |output: &str| {
            let mut command = crate::anywarp(&sandbox, &format!("compile {options} {output}"));
            if checks.contains(&("libdevice", "on")) {
                command.env("ANYWARP_LIBDEVICE", crate::libdevice());
            }
            Outcome::of(command.arg(path))
        };
        let outcome = compile("--emit asm -o k.ptx");
        let errors: Vec<_> = checks.iter().filter(|it| it.0 == "error").map(|it| it.1).collect();
        if !errors.is_empty() {
            outcome.assert_failure(1, &errors);
            continue;
        }
        outcome.success();
        let ptx = String::from_utf8(sandbox.read("k.ptx"))?;
        let words = ptx.split_whitespace().collect::<Vec<_>>().join(" ");
        for &(key, text) in checks.iter().filter(|it| it.0 != "libdevice") {
            assert!(key == "has" || key == "lacks", "unknown directive `{key}:`");
            if words.contains(text) != (key == "has") {
                return Err(
                    format!("`{options}` should give PTX that {key} `{text}`:\n{ptx}").into()
                );
            }
        }
        compile("--emit binary -o k.cubin").success();
    }
    Ok(())
}
