//! Compiled code: the images of other compilers, and the CPU's loader of ELF. Nothing is run.

#![no_main]

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use anywarp_core::{CpuLevel, Facts, Image, ImageKernel, Signature, cpu_abi};
use anywarp_fuzz::accepted;
use anywarp_runtime::{Device, ForeignImage, HostSymbols, Settings};
use libfuzzer_sys::fuzz_target;

static CPU: LazyLock<Box<dyn Device>> = LazyLock::new(|| {
    anywarp_runtime::open("cpu", Settings::plain(NonZeroUsize::MIN, CpuLevel::of_host())).unwrap()
});

fuzz_target!(|code: &[u8]| {
    accepted(ForeignImage::read(code));
    let signature = Signature {
        name: "k".into(),
        symbol: "k".into(),
        location: None,
        parameters: Vec::new(),
        argument_bytes: 0,
        required_block: None,
        max_block_threads: None,
    };
    let kernel = ImageKernel {
        signature,
        entry: "k".into(),
        static_shared_bytes: 0,
        arena_bytes: 0,
        takes_hidden: false,
        fault_sites: Vec::new(),
    };
    let image = Image {
        target: CPU.target(),
        abi_version: cpu_abi::VERSION,
        facts: Facts::default(),
        code: code.into(),
        kernels: Vec::new(),
        warnings: Vec::new(),
    };
    accepted(CPU.load(&image, &kernel, &HostSymbols::new()));
});
