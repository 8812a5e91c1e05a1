//! An Apple GPU made of LLVM 14 and the CPU, to put behind the `metal` device.
//!
//! It takes a kernel's module from the metallib, compiles that with `llc-14`, and links it with a
//! scheduler (threads.c) and stand-ins for `air.*` (air.c). It shares no code with the back end.

mod lockstep;
pub mod memory;
mod module;
mod pipeline;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, io};

use anywarp_runtime::Error;
use anywarp_runtime::metal::{self, Buffer, Gpu, Library, Pipeline, Properties};

use memory::Mapping;
use module::Module;
use pipeline::Compiled;

/// Names the folder that [`prepare`] has filled.
pub const FOLDER: &str = "METAL_HARNESS";
/// The major version of the system, if it is not 14.
pub const MACOS: &str = "METAL_HARNESS_MACOS";

const THREADGROUP_BYTES: u64 = 32 << 10;
const LARGEST_BUFFER: usize = 1 << 30;

pub fn prepare(folder: &Path) {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/metal/harness");
    let mut cc = Command::new("cc");
    cc.args(["-c", "-O1", "-fPIC", "-fno-strict-aliasing", "-Wall", "-Werror"]).current_dir(folder);
    output(cc.args(["threads.c", "air.c"].map(|name| sources.join(name))));
}

pub fn open() -> Box<dyn Gpu> {
    Box::new(Harness)
}

struct Harness;

impl Gpu for Harness {
    fn properties(&self) -> Properties {
        Properties {
            name: "LLVM 14 on the CPU".into(),
            macos: env::var(MACOS).map_or(14, |version| version.parse().unwrap()),
            memory_bytes: 8 << 30,
            threadgroup_bytes: THREADGROUP_BYTES,
        }
    }

    fn buffer(&self, bytes: usize) -> Result<Arc<dyn Buffer>, Error> {
        assert_ne!(bytes, 0);
        if bytes > LARGEST_BUFFER {
            let cause = Arc::new(io::ErrorKind::OutOfMemory.into());
            return Err(Error::OutOfMemory { bytes, cause });
        }
        Ok(Arc::new(Mapping::new(bytes)))
    }

    fn library(&self, metallib: &[u8]) -> Result<Box<dyn Library>, Error> {
        Ok(Box::new(Modules(metallib.into())))
    }
}

struct Modules(Vec<u8>);

impl Library for Modules {
    fn pipeline(&self, function: &str) -> Result<Box<dyn Pipeline>, Error> {
        let functions = metal::functions(&self.0).unwrap();
        let entry = functions.iter().find(|it| it.name == function && it.is_kernel).unwrap();
        Ok(Box::new(compile(entry.module, function)))
    }
}

fn compile(bitcode: &[u8], name: &str) -> Compiled {
    let folder = env::var_os(FOLDER).unwrap();
    let scratch = tempfile::tempdir_in(&folder).unwrap();
    let run = |line: &str| {
        let (program, arguments) = line.split_once(' ').unwrap();
        output(Command::new(program).args(arguments.split(' ')).current_dir(&scratch))
    };
    fs::write(scratch.path().join("kernel.air"), bitcode).unwrap();
    let module = Module::adapt(&run("llvm-dis-14 kernel.air -o -"), name);
    fs::write(scratch.path().join("kernel.ll"), &module.text).unwrap();
    run("llc-14 -mtriple=x86_64-linux-gnu -O1 -relocation-model=pic -filetype=obj kernel.ll");
    run("cc -shared -Wl,-z,defs,-Bsymbolic kernel.o ../threads.o ../air.o -lm -o kernel.so");
    Compiled::load(&scratch.path().join("kernel.so"), module)
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
