//! The stages of a compilation.

use anywarp::{Emit, Source};

use crate::support::{FILL, Sandbox};

#[test]
fn every_stage_is_shown_whether_or_not_the_result_is_cached() {
    let sandbox = Sandbox::new();
    let (compiler, target) = (sandbox.compiler(), "x86-64-v3".parse().unwrap());
    for (source, name) in [(Source::cuda(FILL), "fill"), (Source::c("int f() { return 1; }"), "@f")]
    {
        let cold = compiler.reflect(source.clone(), &target, None).unwrap();
        let program = compiler.build(source.clone()).unwrap();
        let assembly = program.compile(&target, None, Emit::Assembly).unwrap().code;
        let warm = compiler.reflect(source, &target, None).unwrap();
        for seen in [&cold, &warm] {
            assert_eq!(seen.target(), &target);
            assert!(seen.assembly().unwrap().as_bytes() == assembly);
            assert!(seen.stages().iter().all(|stage| !stage.time().is_zero()));
        }
        let ir = |seen: anywarp::Reflection| {
            Vec::from_iter(seen.stages().iter().filter_map(|it| it.ir().map(String::from)))
        };
        let (cold, warm) = (ir(cold), ir(warm));
        assert!(cold == warm && cold.first() != cold.last());
        assert!(cold.iter().all(|ir| ir.contains("define") && ir.contains(name)));
    }
}

#[test]
fn the_stages_before_a_failure_are_kept() {
    let sandbox = Sandbox::new();
    let source = Source::cuda("__device__ void gone(); __global__ void k() { gone(); }");
    let seen = sandbox.compiler().reflect(source, &"cpu".parse().unwrap(), Some("k")).unwrap();
    assert_eq!(seen.target(), &sandbox.device().target());
    assert!(seen.stages().iter().any(|stage| stage.ir().is_some_and(|ir| ir.contains("gone"))));
    assert!(seen.assembly().unwrap_err().to_string().contains("`gone` is used but not defined"));
}
