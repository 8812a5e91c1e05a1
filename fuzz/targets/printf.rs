//! Formats, in C's syntax and Rust's: the device's reader, the host's, and the records between them.
//!
//! An input is a byte that picks what it is, and then a format, or what a kernel left in memory.

#![no_main]
#![allow(dead_code, reason = "only `deliver` is used")]

#[path = "../../crates/anywarp-runtime/src/print/mod.rs"]
mod print;

use std::sync::{Arc, LazyLock};

use anywarp::{Device, Kernel, Launch, Source};
use anywarp_core::runtime::{FailureKind, STATUS, Status};
use libfuzzer_sys::fuzz_target;

static DEVICE: LazyLock<Device> = LazyLock::new(anywarp_fuzz::cpu);
static PRINTER: LazyLock<Kernel> = LazyLock::new(|| {
    let module = DEVICE.load(Source::bundle(anywarp_fuzz::bundle("printer.cu")));
    module.unwrap().kernel("printer").unwrap()
});

fuzz_target!(|input: &[u8]| {
    match input {
        [b'c', rest @ ..] => deliver(&record(b's', rest)),
        [b'r', rest @ ..] => deliver(&record(b'r', rest)),
        [b'd', format @ ..] => print_on_device(format),
        [b's', status @ ..] => read_status(status),
        records => deliver(records),
    }
});

/// After the format come its arguments, each on a line: a kind, a size and the elements.
fn record(syntax: u8, text: &[u8]) -> Vec<u8> {
    let item = |kind: u8, size: u8, data: &[u8]| {
        let count = data.len() / usize::from(size.max(1));
        let data = &data[..count * usize::from(size)];
        [&[kind, size], &(count as u32).to_le_bytes()[..], data].concat()
    };
    let mut lines = text.split(|&byte| byte == b'\n');
    let mut items = item(syntax, 1, lines.next().unwrap_or_default());
    for (&[kind, size], data) in lines.filter_map(<[u8]>::split_first_chunk) {
        items.extend(item(kind, size, data));
    }
    [&(items.len() as u32).to_le_bytes()[..], &items].concat()
}

fn deliver(records: &[u8]) {
    let sink: print::Sink = Arc::new(|printed| {
        assert!(!matches!(printed, print::Printed::Warning(line) if line.contains('\n')));
        Ok(())
    });
    print::deliver(records, 0, records.len() as u64, &sink).unwrap();
}

fn print_on_device(format: &[u8]) {
    let format = DEVICE.upload(&[format, b"\0"].concat()).unwrap();
    // SAFETY: the format ends, and each of its arguments is a string or null.
    unsafe { PRINTER.launch(Launch::new(1, 1), (&format,)) }.unwrap();
}

fn read_status(start: &[u8]) {
    let mut bytes = start.to_vec();
    bytes.resize(STATUS.len(), 0);
    let failure = Status::read(&bytes).unwrap().failure;
    if let Some(FailureKind::Panic { format, values, .. }) = failure.map(|it| it.kind) {
        print::rust::format(&format, values.iter().map(Vec::as_slice));
    }
}
