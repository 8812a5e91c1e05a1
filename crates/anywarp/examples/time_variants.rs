//! Compiles variants of a kernel to PTX, for `bench/variants.py`.
//!
//! `time_variants FILE KERNEL PARAMETER` reads a value of that `int` parameter from each line of its
//! input, and prints the milliseconds that the variant for sm_90 took.

use std::error::Error;
use std::io::{Write, stdin, stdout};
use std::time::Instant;

use anywarp::{Assumptions, Compiler, Emit, Options, Source, Target};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [file, kernel, parameter] = &arguments[..] else {
        return Err("usage: time_variants FILE KERNEL PARAMETER".into());
    };
    let (compiler, target) = (Compiler::new(&Options::new())?, "sm_90".parse::<Target>()?);
    let program = compiler.build(Source::file(file)?)?;
    let mut parameters = program.kernel(kernel)?.parameters.iter();
    let index = parameters.position(|it| it.name == *parameter).ok_or("no such parameter")?;
    // A program has its general image before it asks for a variant.
    program.compile(&target, Some(kernel), Emit::Assembly)?;
    for line in stdin().lines() {
        let assumptions = Assumptions::new().constant(index, line?.parse::<i32>()?);
        let (start, before) = (Instant::now(), compiler.compilations());
        program.compile_variant(&target, kernel, Emit::Assembly, &assumptions)?;
        let time = start.elapsed();
        if compiler.compilations() == before {
            return Err("the variant was in the cache".into());
        }
        writeln!(stdout(), "{}", time.as_secs_f64() * 1e3)?;
    }
    Ok(())
}
