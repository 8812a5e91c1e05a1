//! Compiles CUDA files to PTX for sm_90, for `bench/compile_time.py`.
//!
//! Each line of standard input names a file. The answer is a line with the milliseconds that it took.

use std::error::Error;
use std::io::{self, Write};
use std::time::Instant;

use anywarp::{Compiler, Emit, Options, Source};

fn main() -> Result<(), Box<dyn Error>> {
    let (compiler, target) = (Compiler::new(&Options::new())?, "sm_90".parse()?);
    for path in io::stdin().lines() {
        let (path, start) = (path?, Instant::now());
        compiler.build_for(Source::file(path)?, &target)?.compile(&target, None, Emit::Assembly)?;
        writeln!(io::stdout(), "{}", start.elapsed().as_secs_f64() * 1e3)?;
    }
    Ok(())
}
