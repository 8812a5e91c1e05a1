//! Executes the stand-in driver's launches, as its README describes, with the relay's CPU code.

use std::fs::File;
use std::io::{Write, stdin, stdout};
use std::path::Path;
use std::sync::{Arc, Once};

use anywarp_core::gpu_abi::Hidden;
use anywarp_core::{CpuLevel, FaultKind, Image, Unit, protocol};
use anywarp_runtime::{Call, Device, Error, Settings, Shape, State};
use serde_json::Value;

use crate::relay::TAG;

pub fn serve(folder: &Path) {
    let (threads, cpu_level) = (2.try_into().unwrap(), CpuLevel::of_host());
    let cpu = anywarp_runtime::open("cpu", Settings::plain(threads, cpu_level)).unwrap();
    let mapped = Once::new();
    for line in stdin().lines() {
        let launch: Value = serde_json::from_str(&line.unwrap()).unwrap();
        mapped.call_once(|| map_memory(number(&launch["memory_base"])));
        let answer =
            execute(&*cpu, folder, &launch).map_or_else(|it| it.to_string(), |()| "ok".into());
        writeln!(stdout(), "{}", answer.replace('\n', " ")).unwrap();
    }
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

/// Puts the device's memory at its own addresses, so that a kernel's pointers need no translation.
fn map_memory(base: usize) {
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_FIXED_NOREPLACE);
    // SAFETY: descriptor 3 is ours, and the flags keep the mapping off anything that exists.
    let start = unsafe {
        let bytes = libc::lseek(3, 0, libc::SEEK_END) as usize;
        libc::mmap(base as *mut _, bytes, access, flags, 3, 0)
    };
    assert_eq!(start as usize, base, "the device's addresses are taken");
}

fn execute(cpu: &dyn Device, folder: &Path, launch: &Value) -> Result<(), Error> {
    let [start, bytes] = [0, 1].map(|at| number(&launch["image"][at]));
    // SAFETY: the driver keeps the cubin there, in mapped memory, until it is unloaded.
    let cubin = unsafe { std::slice::from_raw_parts(start as *const u8, bytes) };
    let tagged = &cubin[cubin.windows(TAG.len()).position(|it| it == TAG.as_bytes()).unwrap()..];
    let mut file =
        File::open(folder.join(str::from_utf8(&tagged[TAG.len()..][..64]).unwrap())).unwrap();
    let (unit, image): (Unit, Image) = protocol::receive(&mut file).unwrap();
    let kernel = image.kernels.iter().find(|it| it.signature.symbol == launch["kernel"]).unwrap();

    let hex = launch["arguments"].as_str().unwrap();
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let mut arguments: Vec<_> = (0..hex.len()).step_by(2).map(byte).collect();
    let last = kernel.signature.parameters.last();
    assert_eq!(arguments.len() as u64, last.map_or(0, |it| it.offset + it.ty.size()));
    if kernel.fault_sites.iter().any(|site| site.kind == FaultKind::StackOverflow) {
        // The CPU checks its own stack; see `BEYOND_THE_CPU`.
        let at = last.unwrap().offset as usize + std::mem::offset_of!(Hidden, stack_bytes);
        arguments[at..at + 4].fill(0xff);
    }
    arguments.resize(kernel.signature.argument_bytes as usize, 0);

    let triple = |key: &str| [0, 1, 2].map(|at| number(&launch[key][at]) as u32);
    // This holds only constants of the IR whose addresses may be stored.
    let state = State::new(cpu, &unit.state, Default::default(), Arc::new(|_| Ok(())))?;
    let call = Call {
        shape: Shape { grid: triple("grid"), block: triple("block"), dimensions: 3 },
        dynamic_shared_bytes: number(&launch["shared_bytes"]) as u32,
        arguments: &arguments,
        state: state.as_ref(),
        uses_runtime: false,
    };
    // SAFETY: the stand-in has checked the launch, and a stray access ends only this process.
    match unsafe { cpu.load(&image, kernel, &Default::default())?.launch(&call) } {
        // The relay's stand-in for an exit, after the kernel has filled its own fault record.
        Err(Error::Fault(fault)) if fault.site.kind == FaultKind::Trap => Ok(()),
        result => result,
    }
}
