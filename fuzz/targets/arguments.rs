//! What a command line holds beyond what clap reads: a kernel's arguments, other compilers' options,
//! targets and the address of a shared cache. Nothing is opened or connected to.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the readers of the modules are used")]

#[path = "../../crates/anywarp-cache/src/shared/address.rs"]
mod address;
#[path = "../../crates/anywarp-cli/src/arguments/mod.rs"]
mod arguments;
#[path = "../../crates/anywarp/src/flags/mod.rs"]
mod flags;
#[path = "../../crates/anywarp-cli/src/npy/mod.rs"]
mod npy;
#[path = "../../crates/anywarp-cli/src/number.rs"]
mod number;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;

use anywarp::{Device, Language, Module, Parameter, Scalar, Source, Target};
use anywarp_fuzz::{accepted, show};
use arguments::{Builder, Home};
use libfuzzer_sys::fuzz_target;

/// Stands in for a kernel with one parameter.
mod callee {
    pub struct Callee(pub anywarp::Parameter);

    impl Callee {
        pub fn parameters(&self) -> anyhow::Result<&[anywarp::Parameter]> {
            Ok(std::slice::from_ref(&self.0))
        }
    }

    impl std::fmt::Display for Callee {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.fmt(f)
        }
    }
}

/// Stands in for the files that are written. No input that names one gets this far.
mod output {
    use std::{fs::File, io, path::Path};

    pub struct Outputs;
    #[derive(Clone, Copy)]
    pub struct OutputId;

    impl Outputs {
        pub fn claim(&mut self, path: &Path) -> anyhow::Result<OutputId> {
            unreachable!("{path:?}")
        }

        pub fn stage(
            &mut self,
            _: OutputId,
            _: impl FnOnce(&mut File) -> io::Result<()>,
        ) -> anyhow::Result<()> {
            unreachable!()
        }
    }
}

/// Stands in for the terminal.
mod report {
    pub fn usage(message: impl std::fmt::Display) -> anyhow::Error {
        anyhow::anyhow!("{message}")
    }

    pub fn note(_: impl std::fmt::Display) {}
}

const OPAQUE: &str = ".version 7.0 .target sm_70 .address_size 64 \
    .entry k(.param .u64 a, .param .b8 b[12], .param .u16 c) {}";

static DEVICE: LazyLock<Device> = LazyLock::new(anywarp_fuzz::cpu);
static MODULE: LazyLock<Module> =
    LazyLock::new(|| DEVICE.load(Source::bundle(anywarp_fuzz::bundle("harmless.cu"))).unwrap());
static PARAMETERS: LazyLock<Vec<Parameter>> = LazyLock::new(|| {
    let bundles = ["harmless.cu", "harmless.cl", "harmless.rs"].map(anywarp_fuzz::bundle);
    let sources = bundles.map(Source::bundle).into_iter().chain([Source::image(OPAQUE)]);
    let kernels = sources.flat_map(|it| DEVICE.compiler().build(it).unwrap().kernels().to_vec());
    kernels.flat_map(|kernel| kernel.parameters).collect()
});

fuzz_target!(|input: &[u8]| {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let text = &*String::from_utf8_lossy(bytes);
    let mut outputs = output::Outputs;
    match choice {
        b'a' => {
            accepted(arguments::input_files(OsStr::from_bytes(bytes)));
            PARAMETERS.iter().for_each(|parameter| read_argument(bytes, parameter));
        }
        b'g' if is_harmless(text) => {
            let mut builder = Builder::new(Language::Cuda, home(), &mut outputs);
            accepted(builder.set_global(OsStr::from_bytes(bytes), &MODULE));
        }
        b'n' => [Scalar::F16, Scalar::BF16, Scalar::F32, Scalar::F64, Scalar::I8, Scalar::U128]
            .into_iter()
            .for_each(|scalar| read_number(text, scalar)),
        b'o' => {
            let words = Vec::from_iter(text.split('\n').map(String::from));
            for language in [Language::Cuda, Language::Hip, Language::OpenCl] {
                accepted(flags::apply(language, &words, &mut Default::default()));
            }
        }
        b't' => {
            if let Some(target) = accepted(text.parse::<Target>()) {
                assert_eq!(target.to_string().parse::<Target>().unwrap(), target);
            }
        }
        b'u' => show(&accepted(address::Address::parse(text)).map(|it| it.to_string())),
        _ => {}
    }
});

fn home() -> Home<'static> {
    Home { device: &DEVICE, is_checked: true }
}

/// Whether it names no file, and asks for no long array.
fn is_harmless(text: &str) -> bool {
    let has_long_number = text.split(|it: char| !it.is_ascii_digit()).any(|it| it.len() > 3);
    let has = |words: [&str; 2]| words.iter().any(|word| text.contains(word));
    !(has(["in:", "out:"]) || has_long_number && has(["iota:", "zeros:"]))
}

fn read_argument(bytes: &[u8], parameter: &Parameter) {
    let text = String::from_utf8_lossy(bytes);
    accepted(Builder::literal(Language::LlvmIr, &text, parameter));
    if is_harmless(&text) {
        let mut outputs = output::Outputs;
        let builder = Builder::new(Language::Cuda, home(), &mut outputs);
        let read =
            builder.read(&[OsStr::from_bytes(bytes).into()], &callee::Callee(parameter.clone()));
        accepted(read).inspect(|it| it.print(&mut std::io::sink(), true).unwrap());
    }
}

/// A number must print as text that reads as the same number.
fn read_number(text: &str, scalar: Scalar) {
    let [mut bytes, mut again] = [(); 2].map(|()| vec![0; scalar.size() as usize]);
    if accepted(number::parse(text, scalar, &mut bytes)).is_some() {
        let printed = number::format(&bytes, scalar);
        number::parse(&printed, scalar, &mut again).unwrap();
        assert!(bytes == again || printed.to_lowercase().contains("nan"), "{printed}");
    }
}
