//! The CPU device through its interface. Images are built with the C compiler that links Rust.

#![cfg(test)]
#![cfg(target_arch = "x86_64")]

use std::process::Command;
use std::sync::Arc;

use anywarp_core::{
    CpuLevel, Facts, FaultKind, FaultSite, Global, Image, ImageKernel, Location, Relocation,
    Signature, StateLayout, Target, cpu_abi,
};
use anywarp_runtime::{Call, Device, Error, Function, HostSymbols, Settings, Shape, State};

/// Writes a letter from a relocated table for each block, and faults in block 3.
const KERNEL: &str = r#"
    struct launch { char **arguments; char *state; unsigned *fault; };
    static const char *const volatile words[] = {"ant", "bee", "cat"};
    static volatile char zeroed[10000];
    void entry(struct launch *launch, char *arena, char *limit, long first, long count) {
        for (long block = first; block < first + count; block++) {
            if (block == 3) {
                launch->fault[0] = 1, launch->fault[1] = 3, launch->fault[5] = 7;
                return;
            }
            launch->arguments[0][block] = words[block][0] + zeroed[9999];
        }
    }"#;

fn cpu() -> Box<dyn Device> {
    let settings = Settings::plain(1.try_into().unwrap(), Some(CpuLevel::V2));
    anywarp_runtime::open("cpu", settings).unwrap()
}

fn image(source: &str, flags: &[&str]) -> Image {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("k.c"), source).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-w", "k.c", "-o", "k.so"]);
    let output = cc.args(flags).current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let location = Some(Location { file: "k.cu".into(), line: 9, column: 2 });
    let signature = Signature {
        name: "letters".into(),
        symbol: "letters".into(),
        location: None,
        parameters: Vec::new(),
        argument_bytes: 8,
        required_block: None,
        max_block_threads: None,
    };
    Image {
        target: Target::Cpu(CpuLevel::V2),
        abi_version: cpu_abi::VERSION,
        facts: Facts::default(),
        code: std::fs::read(directory.path().join("k.so")).unwrap(),
        kernels: vec![ImageKernel {
            takes_hidden: false,
            signature,
            entry: "entry".into(),
            static_shared_bytes: 0,
            arena_bytes: 0,
            fault_sites: vec![FaultSite { kind: FaultKind::Trap, location }],
        }],
        warnings: Vec::new(),
    }
}

fn load(image: &Image) -> Result<Arc<dyn Function>, Error> {
    cpu().load(image, &image.kernels[0], &HostSymbols::new())
}

fn letters(function: &dyn Function, blocks: u32) -> Result<[u8; 3], Error> {
    let mut letters = [0; 3];
    let call = Call {
        shape: Shape { grid: [blocks, 1, 1], block: [1; 3], dimensions: 1 },
        dynamic_shared_bytes: 0,
        arguments: &letters.as_mut_ptr().expose_provenance().to_ne_bytes(),
        state: None,
        uses_runtime: false,
    };
    // SAFETY: the kernel writes at most three letters.
    unsafe { function.launch(&call) }.map(|()| letters)
}

#[test]
fn an_image_is_relocated_and_outlives_its_device() {
    let function = load(&image(KERNEL, &[])).unwrap();
    assert_eq!(&letters(&*function, 3).unwrap(), b"abc");
    let mappings = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(!mappings.contains(" rwx"), "{mappings}");
}

#[test]
fn a_fault_names_its_place_and_the_kernel_runs_again() {
    let function = load(&image(KERNEL, &[])).unwrap();
    assert_eq!(
        letters(&*function, 4).unwrap_err().to_string(),
        "k.cu:9:2: kernel `letters` hit a trap, in block (3,0,0), thread (0,7,0)"
    );
    assert_eq!(&letters(&*function, 3).unwrap(), b"abc");
}

#[test]
fn what_the_launch_abi_rules_out_is_refused() {
    let good = image(KERNEL, &[]);
    let constructor = "__attribute__((constructor)) static void f() {} void entry() {}";
    let resolved = r#"static void *pick() {} static void f() __attribute__((ifunc("pick")));
        void entry() { f(); }"#;
    let cases = [
        (image("void gone(); void entry() { gone(); }", &[]), "undefined symbol `gone`"),
        (image(constructor, &[]), "initialisers"),
        (image("static __thread int x; void entry() { x++; }", &[]), "thread-local"),
        (image(resolved, &[]), "relocation of type 37"),
        (image("int entry = 1;", &[]), "no function `entry`"),
        (image(KERNEL, &["-Wl,--no-as-needed", "-lm"]), "shared library"),
        (image(KERNEL, &["-Wl,-N"]), "writable and executable"),
        (Image { target: Target::Cpu(CpuLevel::V3), ..good.clone() }, "needs x86-64-v3"),
        (Image { abi_version: 0, ..good }, "launch ABI 0"),
    ];
    for (image, problem) in cases {
        let message = load(&image).err().expect(problem).to_string();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn damaged_images_never_panic() {
    let (device, good) = (cpu(), image(KERNEL, &[]));
    let load = |code: Vec<u8>| {
        device.load(&Image { code, ..good.clone() }, &good.kernels[0], &HostSymbols::new())
    };
    for length in (0..good.code.len()).step_by(61) {
        assert!(load(good.code[..length].to_vec()).is_err(), "cut to {length} bytes");
    }
    let mut refused = 0;
    for at in (0..good.code.len()).filter(|&at| at < 1024 || good.code[at] != 0) {
        let mut code = good.code.clone();
        code[at] ^= 0xff;
        refused += usize::from(load(code).is_err());
    }
    assert!(refused > 50, "only {refused} were refused");
}

#[test]
fn buffers_are_zeroed_aligned_and_writable_to_the_end() {
    let device = cpu();
    for bytes in [0, 1, 1000, 64 << 10, (1 << 20) + 1, 2 << 20, (3 << 20) - 1] {
        for align in [1, 4096, 1 << 16] {
            let memory = device.allocate(bytes, align).unwrap();
            assert_eq!(memory.address() % align.max(256) as u64, 0);
            memory.read(0..bytes, &mut |contents| assert!(contents == vec![0; bytes])).unwrap();
            memory.modify(0..bytes, &mut |contents| contents.fill(7)).unwrap();
            memory.read(0..bytes, &mut |contents| assert!(contents == vec![7; bytes])).unwrap();
        }
    }
}

#[test]
fn large_buffers_start_in_different_cache_sets() {
    let device = cpu();
    let offset = |_| device.allocate(4 << 20, 1).unwrap().address() % 4096;
    assert_eq!((0..16).map(offset).collect::<std::collections::HashSet<_>>().len(), 16);
}

#[test]
fn impossible_buffers_are_errors() {
    for bytes in [1 << 60, isize::MAX as usize - 300, usize::MAX] {
        let error = cpu().allocate(bytes, 1).err().unwrap();
        assert!(error.to_string().contains(&format!("allocate {bytes} bytes")), "{error}");
    }
}

#[test]
fn state_takes_initialisers_and_then_relocations() {
    let global = Global {
        name: "g".into(),
        symbol: "g".into(),
        access: anywarp_core::Access::ReadWrite,
        type_name: String::new(),
        ty: anywarp_core::Type::Struct { name: String::new(), fields: None, size: 10 },
        offset: 6,
        size: 10,
        initialiser: vec![9; 4],
    };
    let relocations = vec![Relocation { at: 8, target: -2 }];
    let mut layout =
        StateLayout { size: 24, align: 8, globals: vec![global], relocations, runtime: None };
    let new_state = |layout: &StateLayout| {
        State::new(&*cpu(), layout, Default::default(), Arc::new(|_| Ok(())))
    };
    let state = new_state(&layout).unwrap().unwrap();
    let state = state.memory();
    let expected = [[0, 0, 0, 0, 0, 0, 9, 9], (state.address() - 2).to_le_bytes(), [0; 8]].concat();
    state.read(0..24, &mut |bytes| assert_eq!(bytes, expected)).unwrap();

    layout.relocations[0].at = 17;
    assert!(matches!(new_state(&layout), Err(Error::BadImage(_))));
    assert!(new_state(&StateLayout::default()).unwrap().is_none());
}
