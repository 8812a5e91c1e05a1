//! From the `ARG`s of a command line to the arguments of a launch, typed by the kernel's signature.

mod array;
mod buffer;
mod global;
mod opaque;
mod syntax;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use anywarp::{Argument, Device, Language, Parameter, Scalar, Type, constant};

use crate::callee::Callee;
use crate::output::Outputs;
use crate::{number, report};
use array::Array;
pub use buffer::Home;
use syntax::{ArrayForm, Form};

/// How much of an argument a message quotes.
const QUOTED_CHARACTERS: usize = 200;
/// Each level scans its text again, and with no type to follow, nothing else bounds the depth.
const DEEPEST_BRACES: usize = 256;

pub struct Arguments {
    values: Vec<Value>,
    /// Those of pointers inside structs too, in the order of the command line.
    arrays: Vec<Array>,
    /// Indices into `values`.
    constants: Vec<usize>,
}

enum Value {
    Scalar(Scalar, u128),
    Aggregate(Vec<u8>),
    /// An index into `arrays`.
    Array(usize),
    Null,
    Local(usize),
}

impl Arguments {
    pub fn list(&self) -> Vec<Argument<'_>> {
        let arguments = self.values.iter().map(|value| match value {
            Value::Scalar(scalar, bits) => Argument::scalar_bits(*scalar, *bits),
            Value::Aggregate(bytes) => Argument::bytes(bytes),
            Value::Array(index) => self.arrays[*index].buffer.argument(),
            Value::Null => Argument::null(),
            Value::Local(bytes) => Argument::local(*bytes),
        });
        let mark = |(at, it)| if self.constants.contains(&at) { constant(it) } else { it };
        arguments.enumerate().map(mark).collect()
    }

    pub fn mark_constant(&mut self, index: usize, device: &Device) -> Result<()> {
        self.constants.push(index);
        match self.values[index] {
            Value::Array(array) => self.arrays[array].buffer.drop_margin(device),
            _ => Ok(()),
        }
    }

    /// Returns whether there was one.
    pub fn warn_of_overruns(&self) -> Result<bool> {
        let mut is_overrun = false;
        for Array { name, buffer, .. } in &self.arrays {
            if buffer.is_overrun()? {
                report::note(format_args!("warning: the kernel wrote past the end of `{name}`"));
                is_overrun = true;
            }
        }
        Ok(is_overrun)
    }

    /// Stages the `out:` and `inout:` arrays as they are now.
    pub fn stage(&self, outputs: &mut Outputs) -> Result<()> {
        self.arrays.iter().try_for_each(|array| array.stage(outputs))
    }

    /// Prints the writable arrays that have no file; with `abridge`, only the ends of long ones.
    pub fn print(&self, out: &mut dyn Write, abridge: bool) -> io::Result<()> {
        self.arrays.iter().try_for_each(|array| array.print(out, abridge))
    }
}

/// Reads input files into buffers, and claims output files.
pub struct Builder<'a> {
    /// `None` where only literals fit.
    memory: Option<(Home<'a>, &'a mut Outputs)>,
    /// LLVM's integer types are neither signed nor unsigned, so they take both ranges.
    signless: bool,
    arrays: Vec<Array>,
}

impl<'a> Builder<'a> {
    pub fn new(language: Language, home: Home<'a>, outputs: &'a mut Outputs) -> Self {
        Self { memory: Some((home, outputs)), ..Self::for_literals(language) }
    }

    /// One argument that needs no device.
    pub fn literal(language: Language, text: &str, parameter: &Parameter) -> Result<Arguments> {
        let mut builder = Self::for_literals(language);
        let value = builder.value(text.as_bytes(), &parameter.name, &parameter.ty)?;
        Ok(Arguments { values: vec![value], arrays: Vec::new(), constants: Vec::new() })
    }

    fn for_literals(language: Language) -> Self {
        Self { memory: None, signless: language == Language::LlvmIr, arrays: Vec::new() }
    }

    fn memory(&mut self) -> Result<(Home<'a>, &mut Outputs)> {
        let (home, outputs) = self.memory.as_mut().context("only `run` takes an array")?;
        Ok((*home, outputs))
    }

    pub fn read(mut self, texts: &[OsString], callee: &Callee) -> Result<Arguments> {
        let parameters = callee.parameters()?;
        let (needed, given) = (parameters.len(), texts.len());
        let plural = if needed == 1 { "" } else { "s" };
        ensure!(
            given == needed,
            "`{callee}` takes {needed} argument{plural} after `--`, not {given}"
        );

        let mut values = Vec::new();
        for (index, (text, parameter)) in texts.iter().zip(parameters).enumerate() {
            let name = match parameter.name.as_str() {
                "" => format!("arg{index}"),
                name => name.into(),
            };
            values.push(self.value(text.as_bytes(), &name, &parameter.ty).with_context(|| {
                format!("parameter {index}, `{parameter}`, cannot take `{}`", quote(text))
            })?);
        }
        Ok(Arguments { values, arrays: self.arrays, constants: Vec::new() })
    }

    /// Recursion follows the type, so no argument can make it deeper than the type is.
    fn value(&mut self, text: &[u8], name: &str, ty: &Type) -> Result<Value> {
        Ok(match (ty, Form::parse(text)?) {
            (Type::Scalar(scalar), Form::Literal(literal)) => {
                Value::Scalar(*scalar, self.scalar_bits(&literal, *scalar)?)
            }
            (&Type::Scalar(scalar), Form::Typed(given, literal))
                if number::unsigned(given) == number::unsigned(scalar) =>
            {
                Value::Scalar(scalar, self.scalar_bits(&literal, scalar)?)
            }
            (&Type::Opaque { size, .. }, Form::Typed(given, literal)) if given.size() == size => {
                Value::Scalar(given, self.scalar_bits(&literal, given)?)
            }
            (&Type::Opaque { size, .. }, Form::Braces(items)) => {
                Value::Aggregate(self.opaque_struct(&items, name, size)?)
            }
            (Type::Pointer { .. } | Type::Opaque { size: 8, .. }, Form::Null) => Value::Null,
            (Type::Pointer { .. } | Type::Opaque { size: 8, .. }, Form::Array(form)) => {
                let (home, outputs) = self.memory()?;
                let array = Array::new(form, name, ty, home, outputs)?;
                self.arrays.push(array);
                Value::Array(self.arrays.len() - 1)
            }
            (Type::Local { .. }, Form::Local(bytes)) => Value::Local(bytes),
            (
                Type::Vector { .. } | Type::Array { .. } | Type::Struct { .. },
                Form::Braces(items),
            ) => Value::Aggregate(self.aggregate(&items, name, ty)?),
            (_, form) => return Err(mismatch(ty, &form)),
        })
    }

    fn scalar_bits(&self, literal: &str, scalar: Scalar) -> Result<u128> {
        let mut bytes = [0; 16];
        let slot = &mut bytes[..scalar.size() as usize];
        if !self.signless || number::parse(literal, number::unsigned(scalar), slot).is_err() {
            number::parse(literal, scalar, slot)?;
        }
        Ok(u128::from_le_bytes(bytes))
    }

    /// The value as it lies in memory.
    fn bytes(&mut self, text: &[u8], name: &str, ty: &Type) -> Result<Vec<u8>> {
        Ok(match self.value(text, name, ty)? {
            Value::Scalar(_, bits) => bits.to_le_bytes()[..ty.size() as usize].to_vec(),
            Value::Aggregate(bytes) => bytes,
            Value::Array(index) => self.arrays[index].buffer.address().to_le_bytes().to_vec(),
            Value::Null => vec![0; ty.size() as usize],
            Value::Local(_) => bail!("only a parameter can be a local pointer"),
        })
    }

    fn aggregate(&mut self, items: &[&[u8]], name: &str, ty: &Type) -> Result<Vec<u8>> {
        let members = members(ty, name)?;
        let (needed, given) = (members.len(), items.len());
        ensure!(given == needed, "`{name}` has {needed} members, not {given}");
        let mut bytes = vec![0; ty.size() as usize];
        for (item, (name, offset, ty)) in items.iter().zip(members) {
            let value = self.bytes(item, &name, &ty).with_context(|| format!("`{name}`"))?;
            // An empty member, which may share its place or lie at the end, has nothing to store.
            if value.iter().any(|&byte| byte != 0) {
                bytes[offset as usize..][..value.len()].copy_from_slice(&value);
            }
        }
        Ok(bytes)
    }
}

/// The files that an `ARG` reads, found from its syntax alone.
pub fn input_files(argument: &OsStr) -> Result<Vec<&Path>> {
    let (mut files, mut unread) = (Vec::new(), vec![(argument.as_bytes(), 0)]);
    while let Some((text, depth)) = unread.pop() {
        match Form::parse(text)? {
            Form::Array(ArrayForm::In(path) | ArrayForm::InOut(path)) => files.push(path),
            Form::Braces(items) => {
                ensure!(depth < DEEPEST_BRACES, "braces nest at most {DEEPEST_BRACES} deep");
                unread.extend(items.into_iter().map(|item| (item, depth + 1)));
            }
            _ => {}
        }
    }
    Ok(files)
}

/// The name, offset and type of each part of a value called `name`.
fn members(ty: &Type, name: &str) -> Result<Vec<(String, u64, Type)>> {
    let elements = |element: &Type, count: u64| {
        (0..count)
            .map(|at| (format!("{name}[{at}]"), at * element.size(), element.clone()))
            .collect()
    };
    Ok(match ty {
        Type::Vector { element, count, .. } => elements(&Type::Scalar(*element), (*count).into()),
        Type::Array { element, count, .. } => elements(element, *count),
        Type::Struct { fields: Some(fields), .. } => {
            let fields = fields.iter().enumerate().map(|(at, field)| {
                let member = if field.name.is_empty() { &at.to_string() } else { &field.name };
                (format!("{name}.{member}"), field.offset, field.ty.clone())
            });
            fields.collect()
        }
        _ => bail!("a struct with bit-fields has no literal; pass it in an array, by pointer"),
    })
}

fn mismatch(ty: &Type, form: &Form<'_>) -> Error {
    let needed = match ty {
        Type::Scalar(scalar) => format!("one {}", scalar.name()),
        Type::Pointer { .. } => {
            "an array (in:PATH, inout:PATH, out:PATH:DTYPE:COUNT, [1,2], zeros:N) or null".into()
        }
        Type::Local { .. } => "local:BYTES".into(),
        Type::Opaque { size: 8, .. } => {
            "an array, null, or 8 bytes with their type, like float64:2".into()
        }
        Type::Opaque { size, .. } => {
            format!(
                "{size} bytes with their type, like int32:2, or '{{int8:1,float32:2}}' for a struct"
            )
        }
        _ => "values in braces, quoted from the shell like '{1,2}'".into(),
    };
    let given = match form {
        Form::Literal(literal) => number::describe(literal),
        Form::Typed(scalar, _) => &format!("one {}", scalar.name()),
        Form::Braces(_) => "a struct or vector",
        Form::Null => "a null pointer",
        Form::Local(_) => "an OpenCL local pointer",
        Form::Array(ArrayForm::Out { dtype, .. }) => &format!("an array of {dtype}"),
        Form::Array(_) => "an array",
    };
    anyhow!("it needs {needed}, not {given}")
}

fn quote(argument: &OsStr) -> String {
    let text = argument.to_string_lossy();
    match text.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into_owned(),
    }
}
