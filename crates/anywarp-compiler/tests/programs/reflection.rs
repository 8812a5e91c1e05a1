//! The stages of a job.

use anywarp_compiler::{compile_image, respond};
use anywarp_core::Emit;
use anywarp_core::protocol::{Request, Response, Stage};

use crate::support::*;

fn reflect(request: Request, with_ir: bool) -> (Response, Vec<Stage>) {
    match respond(&Request::Reflect { request: request.into(), with_ir }) {
        Response::Reflected { response, stages } => (*response, stages),
        other => panic!("{other:?}"),
    }
}

fn names(stages: &[Stage]) -> Vec<&str> {
    stages.iter().map(|stage| stage.name.as_str()).collect()
}

#[test]
fn each_stage_gives_its_ir_and_the_result_is_unchanged() {
    let source =
        "__device__ float f(float); __global__ void k(float *p) { p[threadIdx.x] = f(*p); }";
    let job = linked(
        job("k.cu", source),
        [library("f.cu", "__device__ float f(float x) { return sinf(x); }")],
    );
    let (Response::Unit(reflected, _), front) = reflect(Request::Unit(job.clone()), true) else {
        panic!()
    };
    assert_eq!(
        (&reflected, names(&front)),
        (&unit(&job), vec!["parse", "import", "link", "close"])
    );
    let has = |stages: &[Stage], text| -> Vec<_> {
        stages.iter().map(|it| it.ir.as_ref().is_some_and(|ir| ir.contains(text))).collect()
    };
    assert_eq!(has(&front, "nvptx64"), [true, false, false, false]);
    assert_eq!(has(&front, "anywarp.math.sin"), [false, false, true, true]);

    let job = image_job(&reflected, &[0], Emit::Binary);
    let (Response::Image(image), back) = reflect(Request::Image(job.clone()), true) else {
        panic!()
    };
    assert_eq!(image, ok(compile_image(&job)));
    assert_eq!(
        names(&back),
        ["read", "select", "define", "vectorise", "optimise", "generate", "link"]
    );
    assert_eq!(has(&back, "anywarp.entry."), [false, false, false, true, true, false, false]);
    assert_eq!((&*front[0].subject, &*back[3].subject), ("k.cu", "k"));
    assert!(reflect(Request::Image(job), false).1.iter().all(|stage| stage.ir.is_none()));
}

#[test]
fn a_failure_ends_the_stages() {
    let unit = unit(&job("k.cu", r#"__global__ void k() { asm("exit;"); }"#));
    let (response, stages) = reflect(Request::Image(image_job(&unit, &[0], Emit::Binary)), true);
    assert!(matches!(response, Response::Failed(_)));
    assert_eq!(stages.last().map(|stage| (&*stage.name, &stage.ir)), Some(("vectorise", &None)));
}
