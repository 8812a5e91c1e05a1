//! Images that another compiler built, read without a driver.
//!
//! Reading finds the kernels' parameters, so that arguments can be checked, and the variables. It
//! also checks that the container's offsets lie inside it, because drivers are given no size.

mod code_object;
mod cubin;
mod elf;
mod fatbin;
mod metallib;
mod ptx;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anywarp_core::{Access, Global, Parameter, Signature, Type, limits};

use crate::{Error, Function, Memory, metal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Ptx,
    Cubin,
    Fatbin,
    /// Alone, or several in one of clang's offload bundles.
    CodeObject,
    Metallib,
}

pub struct ForeignImage {
    pub format: Format,
    pub code: Vec<u8>,
    pub contents: Contents,
}

#[derive(Default)]
pub struct Contents {
    /// As the image names them.
    pub targets: Vec<String>,
    pub kernels: Vec<Signature>,
    /// Each has memory of its own, so their offsets are 0.
    pub globals: Vec<Global>,
    /// The kernels that run constructors and destructors, which are the loader's to launch.
    pub(crate) routines: Vec<Signature>,
    /// For each kernel of a Metal library, how it is bound, or what it has that cannot be.
    pub(crate) layouts: HashMap<String, Result<metal::Layout, String>>,
}

/// A [`ForeignImage`] on a device, whose constructors have run.
pub trait ForeignModule: Send + Sync {
    /// One of the image's kernels.
    fn function(&self, kernel: &Signature) -> Result<Arc<dyn Function>, Error>;

    /// One of the image's variables, which must not be used after [`finish`](Self::finish).
    fn global(&self, global: &Global) -> Result<Box<dyn Memory>, Error>;

    /// Runs the destructors and unloads the image. Dropping only unloads it.
    ///
    /// # Safety
    ///
    /// It is called once, when no other thread is using the module's functions or variables.
    unsafe fn finish(&self) -> Result<(), Error>;
}

/// A reader's error says what is wrong with the image.
type Reading<T> = Result<T, String>;

impl Format {
    /// The family of devices that loads it.
    pub fn device(self) -> &'static str {
        match self {
            Self::Ptx | Self::Cubin | Self::Fatbin => "cuda",
            Self::CodeObject => "hip",
            Self::Metallib => metal::NAME,
        }
    }
}

impl ForeignImage {
    pub fn read(code: &[u8]) -> Result<Self, Error> {
        let mut code = code;
        let (format, contents) = match elf::machine(code) {
            Some(cubin::MACHINE) => (Format::Cubin, cubin::read(code)),
            Some(code_object::MACHINE) => (Format::CodeObject, code_object::read(code)),
            Some(_) => return Err(Error::InvalidImage("it is an ELF file for no GPU".into())),
            None if code.starts_with(&fatbin::MAGIC) => (Format::Fatbin, fatbin::read(code)),
            None if code.starts_with(metal::container::MAGIC) => {
                (Format::Metallib, metallib::read(code))
            }
            None if code_object::is_bundle(code) => {
                (Format::CodeObject, code_object::read_bundle(code))
            }
            None => {
                code = ptx::text(code);
                (Format::Ptx, ptx::read(code))
            }
        };
        let contents = contents.and_then(Contents::checked).map_err(Error::InvalidImage)?;
        Ok(Self { format, code: code.into(), contents })
    }

    /// The error for a device that cannot load this kind of image.
    pub(crate) fn refusal(&self, device: &str) -> Error {
        let (targets, family) = (self.contents.targets.join(", "), self.format.device());
        Error::Unsupported(format!(
            "it is compiled for {targets}, so it needs a `{family}` device, not `{device}`"
        ))
    }
}

impl Contents {
    fn checked(self) -> Reading<Self> {
        let limit = limits::ARGUMENT_BYTES;
        match self.kernels.iter().find(|kernel| kernel.argument_bytes > limit) {
            Some(kernel) => {
                Err(format!("the parameters of `{}` take over {limit} bytes", kernel.name))
            }
            None => Ok(self),
        }
    }

    fn add_kernel(&mut self, kernel: Signature) {
        let is_routine = ["__do_global_ctors__entry", "__do_global_dtors__entry", "nvptx$device$"]
            .iter()
            .any(|prefix| kernel.symbol.starts_with(prefix));
        if is_routine { &mut self.routines } else { &mut self.kernels }.push(kernel);
    }

    fn add_global(&mut self, symbol: &str, type_name: Option<String>, ty: Type) {
        // Compilers put a dollar or a dot in the names of string literals and their like.
        let is_hidden = symbol.contains(['$', '.'])
            || ["__init_array_", "__fini_array_", "__hip_cuid_"]
                .iter()
                .any(|it| symbol.starts_with(it));
        self.globals.push(Global {
            name: source_name(symbol),
            symbol: symbol.into(),
            access: if is_hidden { Access::Hidden } else { Access::ReadWrite },
            type_name: type_name.unwrap_or_else(|| sized(ty.size())),
            offset: 0,
            size: ty.size(),
            initialiser: Vec::new(),
            ty,
        });
    }

    /// Adds what another entry of one container has. The driver chooses between the entries, so a
    /// kernel must have one `layout` in all. The earlier one's types are kept.
    fn merge(&mut self, other: Self, layout: fn(&Parameter) -> (u64, u64)) -> Reading<()> {
        for target in other.targets {
            if !self.targets.contains(&target) {
                self.targets.push(target);
            }
        }
        for (ours, theirs) in
            [(&mut self.kernels, other.kernels), (&mut self.routines, other.routines)]
        {
            let places = HashMap::<_, _>::from_iter(
                ours.iter().enumerate().map(|(at, kernel)| (kernel.symbol.clone(), at)),
            );
            for kernel in theirs {
                let Some(known) = places.get(&kernel.symbol).map(|&at| &mut ours[at]) else {
                    ours.push(kernel);
                    continue;
                };
                if !known.parameters.iter().map(layout).eq(kernel.parameters.iter().map(layout)) {
                    return Err(format!("the parameters of `{}` differ by target", kernel.name));
                }
                known.required_block.take_if(|block| Some(*block) != kernel.required_block);
                known.max_block_threads.take_if(|most| Some(*most) != kernel.max_block_threads);
            }
        }
        let known = HashSet::<_>::from_iter(self.globals.iter().map(|it| it.symbol.clone()));
        self.globals.extend(other.globals.into_iter().filter(|it| !known.contains(&it.symbol)));
        Ok(())
    }
}

fn signature(symbol: &str, parameters: Vec<Parameter>) -> Signature {
    let end = |it: &Parameter| it.offset.saturating_add(it.ty.size());
    Signature {
        name: source_name(symbol),
        symbol: symbol.into(),
        location: None,
        argument_bytes: parameters.iter().map(end).max().unwrap_or(0),
        parameters,
        required_block: None,
        max_block_threads: None,
    }
}

fn opaque_parameter(offset: u64, size: u64) -> Parameter {
    Parameter {
        name: String::new(),
        type_name: sized(size),
        ty: Type::Opaque { size },
        offset,
        align: 1,
    }
}

fn any_pointer(pointee_align: u64) -> Type {
    Type::Pointer { element: None, pointee_align, read_only: false }
}

fn sized(size: u64) -> String {
    format!("<{size} byte{}>", if size == 1 { "" } else { "s" })
}

/// The qualified name, with template arguments and without parameters.
fn source_name(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let mangled = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok());
    mangled.flatten().and_then(|it| it.demangle(&options).ok()).unwrap_or_else(|| symbol.into())
}

/// The little-endian number of `size` bytes at an offset.
fn number(bytes: &[u8], at: u64, size: u64) -> Reading<u64> {
    Ok(part(bytes, at, size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn part(bytes: &[u8], at: u64, size: u64) -> Reading<&[u8]> {
    let rest = bytes.get(at as usize..);
    rest.and_then(|rest| rest.get(..size as usize)).ok_or_else(|| "it is cut short".into())
}
