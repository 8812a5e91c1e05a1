//! An array argument: its buffer, and what becomes of that after the launch.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use anywarp::{Scalar, Type};

use super::buffer::{Buffer, Home};
use super::syntax::{ArrayForm, Contents, text};
use crate::npy::{self, Dtype, Header, Reader};
use crate::number;
use crate::output::{OutputId, Outputs};
use crate::report::{self, usage};

/// A terminal is shown only the ends of an array that is longer than this.
const LONGEST_SHOWN: usize = 256;
const SHOWN_AT_EACH_END: usize = 8;

pub struct Array {
    pub name: String,
    pub buffer: Buffer,
    fate: Fate,
}

enum Fate {
    Dropped,
    Saved(OutputId, Header),
    Printed(Scalar),
}

impl Array {
    /// Makes the buffer for the parameter or field `name`, whose type is `pointer`.
    pub fn new(
        form: ArrayForm<'_>,
        name: &str,
        pointer: &Type,
        home: Home<'_>,
        outputs: &mut Outputs,
    ) -> Result<Self> {
        let (buffer, fate) = match form {
            ArrayForm::In(path) => (load(path, pointer, home)?.0, Fate::Dropped),
            ArrayForm::InOut(path) => {
                let (buffer, header) = load(path, pointer, home)?;
                (buffer, Fate::Saved(outputs.claim(path)?, header))
            }
            ArrayForm::Out { path, dtype, count } => {
                let header = Header::vector(&dtype, count).map_err(usage)?;
                check_fit(&header.dtype, pointer)?;
                let buffer = Buffer::zeros(home, header.dtype.scalar, header.data_bytes, pointer)?;
                (buffer, Fate::Saved(outputs.claim(path)?, header))
            }
            ArrayForm::Inline { dtype, contents } => {
                let element = inline_element(dtype.as_deref(), pointer)?;
                let fate = match pointer {
                    Type::Pointer { read_only: true, .. } => Fate::Dropped,
                    _ => Fate::Printed(element),
                };
                (fill(&contents, element, pointer, home)?, fate)
            }
        };
        Ok(Self { name: name.into(), buffer, fate })
    }

    pub fn stage(&self, outputs: &mut Outputs) -> Result<()> {
        let Fate::Saved(output, header) = &self.fate else { return Ok(()) };
        self.buffer.read(|array| outputs.stage(*output, |file| npy::write(header, array, file)))?
    }

    pub fn print(&self, out: &mut dyn Write, abridge: bool) -> io::Result<()> {
        let Fate::Printed(element) = self.fate else { return Ok(()) };
        let print = |array: &[u8]| print_array(out, &self.name, array, element, abridge);
        self.buffer.read(print).map_err(io::Error::other)?
    }
}

/// A launch checks its buffers too, but only after files are read, and not those inside a struct.
fn check_fit(dtype: &Dtype, pointer: &Type) -> Result<()> {
    let &Type::Pointer { element: Some(wanted), .. } = pointer else { return Ok(()) };
    let fits = pointer.takes_array_of(dtype.scalar);
    let as_bits = if wanted == Scalar::BF16 { " (as uint16)" } else { "" };
    ensure!(fits, "it needs an array of {}{as_bits}, not of {}", wanted.name(), dtype.name);
    Ok(())
}

/// Only a warning, since a signature has a struct's alignment and not its fields.
fn warn_if_packed(path: &Path, dtype: &Dtype, pointer: &Type) {
    let &Type::Pointer { element: None, pointee_align, .. } = pointer else { return };
    if dtype.is_too_packed_for(pointee_align as usize) {
        report::note(format_args!(
            "warning: the {} of {} are not laid out as a struct aligned to {pointee_align} bytes \
             would be; save their dtype with align=True",
            dtype.name,
            path.display()
        ));
    }
}

fn load(path: &Path, pointer: &Type, home: Home<'_>) -> Result<(Buffer, Header)> {
    let unreadable = || format!("cannot read {}", path.display());
    let reader = Reader::open(path).with_context(unreadable)?;
    let header = reader.header.clone();
    check_fit(&header.dtype, pointer)?;
    warn_if_packed(path, &header.dtype, pointer);
    let mut buffer = Buffer::zeros(home, header.dtype.scalar, header.data_bytes, pointer)?;
    buffer.modify(|array| reader.read_into(array))?.with_context(unreadable)?;
    Ok((buffer, header))
}

fn inline_element(dtype: Option<&str>, pointer: &Type) -> Result<Scalar> {
    let Some(name) = dtype else {
        let Type::Pointer { element: Some(element), .. } = pointer else {
            bail!("it has no element type, so name one: int32:[1,2], zeros:int32:N, iota:int32:N");
        };
        return Ok(*element);
    };
    let (dtype, _) = Dtype::named(name).map_err(usage)?;
    check_fit(&dtype, pointer)?;
    real_element(&dtype)
}

/// The scalar of a dtype that an array with no file can have.
pub fn real_element(dtype: &Dtype) -> Result<Scalar> {
    let name = &dtype.name;
    let real = dtype.scalar.filter(|scalar| scalar.size() == dtype.size as u64);
    real.ok_or_else(|| usage(format_args!("{name} needs a file; here, list its parts as floats")))
}

pub fn fill(contents: &Contents<'_>, element: Scalar, ty: &Type, home: Home<'_>) -> Result<Buffer> {
    let size = element.size() as usize;
    let count = contents.count();
    ensure!(count <= usize::MAX / size, "{count} elements are too many");
    let mut buffer = Buffer::zeros(home, Some(element), count * size, ty)?;
    buffer.modify(|array| {
        let slots = array.chunks_exact_mut(size);
        match contents {
            Contents::Zeros(_) => Ok(()),
            Contents::Iota(_) => {
                slots.zip(0..).try_for_each(|(slot, at)| number::store_count(at, element, slot))
            }
            Contents::List(items) => slots
                .zip(items)
                .try_for_each(|(slot, item)| number::parse(&text(item), element, slot)),
        }
    })??;
    Ok(buffer)
}

fn print_array(
    out: &mut dyn Write,
    name: &str,
    array: &[u8],
    element: Scalar,
    abridge: bool,
) -> io::Result<()> {
    let values = array.chunks_exact(element.size() as usize);
    let count = values.len();
    let hidden = match abridge && count > LONGEST_SHOWN {
        true => SHOWN_AT_EACH_END..count - SHOWN_AT_EACH_END,
        false => 0..0,
    };
    write!(out, "{name} = [")?;
    for (index, value) in values.enumerate() {
        if !hidden.contains(&index) {
            write!(
                out,
                "{}{}",
                if index == 0 { "" } else { ", " },
                number::format(value, element)
            )?;
        } else if index == hidden.start {
            write!(out, ", ... {} more ...", hidden.len())?;
        }
    }
    writeln!(out, "]")
}
