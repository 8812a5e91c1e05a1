//! A bundle's envelope and index, and all that relies on them up to a launch.
//!
//! An input is a byte that picks one of the harmless bundles, and an index for it. Its code stays as
//! it is, since that is run; the `image` target damages code.

#![no_main]

use std::sync::LazyLock;

use anywarp::{Argument, Device, Kernel, Launch, Source, Type};
use anywarp_core::Digest;
use anywarp_fuzz::{accepted, json, show};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

const HEADER_BYTES: usize = 28;
const CHECKSUM_BYTES: usize = 32;
/// A bundle may ask for much more, and is then given it.
const MOST_BYTES: u64 = 1 << 20;

static DEVICE: LazyLock<Device> = LazyLock::new(anywarp_fuzz::cpu);
static BUNDLES: LazyLock<[Vec<u8>; 3]> =
    LazyLock::new(|| ["harmless.cu", "harmless.cl", "harmless.rs"].map(anywarp_fuzz::bundle));

fuzz_target!(|input: &[u8]| {
    accepted(DEVICE.compiler().build(Source::bundle(input)));
    if let Some((&choice, index)) = input.split_first() {
        exercise(with_index(&BUNDLES[usize::from(choice) % BUNDLES.len()], index));
    }
});

fuzz_mutator!(|input: &mut [u8], size: usize, room: usize, seed: u32| {
    let index = input.get(1..size).filter(|_| !seed.is_multiple_of(8));
    if let Some(mut index) = index.and_then(|index| serde_json::from_slice(index).ok()) {
        json::mutate(&mut index, &mut fastrand::Rng::with_seed(seed.into()));
        let text = index.to_string();
        if text.len() < room {
            input[1..=text.len()].copy_from_slice(text.as_bytes());
            return 1 + text.len();
        }
    }
    fuzzer_mutate(input, size, room)
});

fn with_index(bundle: &[u8], index: &[u8]) -> Vec<u8> {
    let old_index_bytes = u64::from_le_bytes(bundle[12..20].try_into().unwrap()) as usize;
    let data = &bundle[HEADER_BYTES + old_index_bytes..bundle.len() - CHECKSUM_BYTES];
    let index_bytes = (index.len() as u64).to_le_bytes();
    let mut bytes = [&bundle[..12], &index_bytes, &bundle[20..HEADER_BYTES], index, data].concat();
    bytes.extend(Digest::of_bytes(&bytes).0);
    bytes
}

fn exercise(bundle: Vec<u8>) -> Option<()> {
    let program = accepted(DEVICE.compiler().build(Source::bundle(bundle)))?;
    show(&(program.bundle_info(), program.globals(), program.warnings()));
    // A host function's prototype is a promise about its code.
    program.functions().is_empty().then_some(())?;
    let module = accepted(DEVICE.load_program(&program))?;
    for global in module.program().globals().iter().filter(|global| global.size < MOST_BYTES) {
        if let Some(bytes) = accepted(module.read_global::<u8>(&global.symbol)) {
            accepted(module.write_global(&global.symbol, &bytes));
        }
    }
    for signature in module.program().kernels() {
        show(&signature.to_string());
        accepted(module.kernel(&signature.symbol)).and_then(|kernel| launch(&kernel));
    }
    accepted(module.unload())
}

fn launch(kernel: &Kernel) -> Option<()> {
    static ZEROS: [u8; MOST_BYTES as usize] = [0; _];
    let types = Vec::from_iter(kernel.signature().parameters.iter().map(|it| &it.ty));
    let buffer = |ty: &&Type| match ty {
        Type::Pointer { element, .. } => DEVICE.zeros_untyped(*element, 64).ok(),
        _ => None,
    };
    let buffers = Vec::from_iter(types.iter().map(buffer));
    let arguments = types.iter().zip(&buffers).map(|(ty, buffer)| match (ty, buffer) {
        (_, Some(buffer)) => buffer.into(),
        (Type::Scalar(scalar), _) => Argument::scalar_bits(*scalar, 1),
        (Type::Local { .. }, _) => Argument::local(16),
        _ => Argument::bytes(&ZEROS[..ty.size().min(MOST_BYTES) as usize]),
    });
    let arguments = Vec::from_iter(arguments);
    for launch in [Launch::new(1, 1), Launch::new(1, 1).global_offset([1, 0, 0])] {
        // SAFETY: in one block, the harmless kernels touch nothing.
        accepted(unsafe { kernel.launch(launch, &arguments) })?;
    }
    Some(())
}
