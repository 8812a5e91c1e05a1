//! The Rust source that embeds a bundle, and has a typed launcher for each of its kernels.

use anywarp::{Parameter, Scalar, Signature, Type};

use crate::structs::{Structs, plain, unused};

pub(crate) fn write(kernels: &[Signature], bundle_file: &str) -> String {
    let (mut structs, mut names) = (Structs::default(), Vec::new());
    let [mut fields, mut values, mut launchers] = [const { String::new() }; 3];
    for kernel in kernels {
        let name = unused(&kernel.name, "kernel", |name| names.iter().any(|it| it == name));
        let (declaration, symbol) = (format!("`{kernel}`"), &kernel.symbol);
        fields += &format!("    #[doc = {declaration:?}]\n    pub {name}: launchers::{name},\n");
        values += &format!(
            "            {name}: launchers::{name} {{ kernel: module.kernel({symbol:?})? }},\n"
        );
        launchers += &launcher(kernel, &name, &mut structs);
        names.push(name);
    }
    let structs = structs.definitions;
    format!(
        "// Written by anywarp-build.

/// The kernels' code, for `anywarp::Source::bundle`.
pub static BUNDLE: &[u8] = include_bytes!({bundle_file:?});

/// The kernels, loaded on one device.
#[derive(Clone, Debug)]
#[allow(warnings, clippy::all)]
pub struct Kernels {{
    __module: ::anywarp::Module,
{fields}}}

#[allow(warnings, clippy::all)]
impl Kernels {{
    /// Loads them. Each load has statics and a heap of its own.
    pub fn load(device: &::anywarp::Device) -> ::anywarp::Result<Self> {{
        let module = device.load(::anywarp::Source::bundle(BUNDLE))?;
        Ok(Self {{
{values}            __module: module,
        }})
    }}

    /// For reading and writing statics.
    pub fn module(&self) -> &::anywarp::Module {{
        &self.__module
    }}
}}
{structs}
/// A type for each kernel.
#[allow(warnings, clippy::all)]
pub mod launchers {{
{launchers}}}
"
    )
}

fn launcher(kernel: &Signature, name: &str, structs: &mut Structs) -> String {
    let (mut parameters, mut arguments, mut names) = (String::new(), String::new(), Vec::new());
    for parameter in &kernel.parameters {
        let is_taken = |name: &str| {
            ["r#launch", "r#stream"].contains(&name) || names.iter().any(|it| it == name)
        };
        let name = unused(&parameter.name, "argument", is_taken);
        let (ty, argument) = host_form(parameter, &name, structs);
        parameters += &format!(", {name}: {ty}");
        arguments += &format!("::anywarp::Argument::{argument}, ");
        names.push(name);
    }
    let list = format!("let arguments: &[::anywarp::Argument<'_>] = &[{arguments}];");
    format!(
        "    #[derive(Clone, Debug)]
    pub struct {name} {{
        pub(super) kernel: ::anywarp::Kernel,
    }}

    impl {name} {{
        /// Runs the kernel, and waits for it.
        ///
        /// # Safety
        ///
        /// As for `anywarp::Kernel::launch`.
        pub unsafe fn launch(&self, launch: ::anywarp::Launch{parameters}) -> ::anywarp::Result<()> {{
            {list}
            unsafe {{ self.kernel.launch(launch, arguments) }}
        }}

        /// Queues the kernel.
        ///
        /// # Safety
        ///
        /// As for `anywarp::Stream::launch`.
        pub unsafe fn launch_on(&self, stream: &::anywarp::Stream, launch: ::anywarp::Launch{parameters}) -> ::anywarp::Result<()> {{
            {list}
            unsafe {{ stream.launch(&self.kernel, launch, arguments) }}
        }}

        /// For a launch with `anywarp::constant` arguments, whose types are checked when it runs.
        pub fn untyped(&self) -> &::anywarp::Kernel {{
            &self.kernel
        }}
    }}
"
    )
}

/// The type of a launcher's parameter, and the call that makes an `Argument` of it.
fn host_form(parameter: &Parameter, name: &str, structs: &mut Structs) -> (String, String) {
    // Launchers are in a module below the structs.
    let mut spell = |ty| structs.spell(ty).replace("r#", "super::r#");
    let from = format!("from({name})");
    match &parameter.ty {
        Type::Scalar(Scalar::Bool) => ("bool".into(), from),
        Type::Scalar(half @ (Scalar::F16 | Scalar::BF16)) => {
            ("u16".into(), format!("scalar_bits(::anywarp::Scalar::{half:?}, {name}.into())"))
        }
        Type::Scalar(scalar) => match parameter.type_name.as_str() {
            "usize" | "isize" => (parameter.type_name.clone(), from),
            _ => (plain(*scalar).into(), from),
        },
        Type::Pointer { element, read_only, slice_of, .. } => {
            let element = match (element, slice_of) {
                // No buffer has `bool` as its type.
                (Some(Scalar::Bool), _) | (None, None) => None,
                (_, Some(element)) => Some(spell(element)),
                (Some(element), None) => Some(plain(*element).into()),
            };
            let buffer = element.map_or("UntypedBuffer".into(), |it| format!("Buffer<{it}>"));
            (format!("&{}::anywarp::{buffer}", if *read_only { "" } else { "mut " }), from)
        }
        Type::Local { .. } => ("usize".into(), format!("local({name})")),
        ty => (spell(ty), format!("bytes(::anywarp::bytemuck::bytes_of(&{name}))")),
    }
}
