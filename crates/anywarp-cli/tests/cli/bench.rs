//! `anywarp bench`

use serde_json::json;

use crate::{float_file, sandbox};

const SAXPY: &str = "bench k.cu --kernel saxpy --grid 1 --block 32";

#[test]
fn it_times_general_and_specialised_code_and_writes_no_file() {
    let sandbox = sandbox();
    sandbox.write("y.npy", float_file(&[1.0; 3]));
    let before = sandbox.snapshot();
    let run = |options| sandbox.run(&format!("{SAXPY} {options} -- 3 2 iota:3 inout:y.npy"));

    let times = run("--repeat 13 --json").json();
    let (general, specialised) = (&times["general"], &times["specialised"]);
    assert_eq!((&general["block"], &general["constants"]), (&json!(null), &json!([])));
    assert_eq!(specialised["block"], json!([32, 1, 1]));
    assert_eq!(specialised["constants"], json!(["n", "a"]));
    let [slow, fast] = [general, specialised].map(|code| {
        let mut launches: Vec<f64> = serde_json::from_value(code["launch_ms"].clone()).unwrap();
        launches.sort_by(f64::total_cmp);
        assert_eq!(launches.len(), 13);
        assert_eq!(code["median_ms"], launches[6]);
        launches[6]
    });
    assert!((times["speedup"].as_f64().unwrap() * fast / slow - 1.0).abs() < 1e-9);

    let table = run("--const a").success();
    let lines: Vec<_> = table.lines().collect();
    assert!(lines[1].starts_with("general") && lines[1].ends_with("nothing"), "{table}");
    assert!(lines[2].starts_with("specialised") && lines[2].ends_with("32x1x1, a"), "{table}");
    assert!(sandbox.snapshot() == before);
}

#[test]
fn what_it_cannot_compare_is_refused() {
    let sandbox = sandbox();
    sandbox.write("f.c", "void f(void) {}");
    sandbox.refuses("bench f.c --function f", 2, &["host function"]);
    sandbox.refuses(&format!("{SAXPY} --repeat 0"), 2, &["--repeat"]);
    sandbox.refuses(&format!("{SAXPY} -- 3 2 in:/dev/stdin zeros:3"), 2, &["twice"]);
}
