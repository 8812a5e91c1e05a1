//! `--global NAME=ARG`: the value of a `__device__` or `__constant__` variable.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, bail, ensure};
use anywarp::{Global, Module, Scalar, Type};

use super::syntax::{ArrayForm, Form, text};
use super::{Builder, array, quote};
use crate::npy::{Dtype, Reader};
use crate::number;
use crate::report::usage;

impl Builder<'_> {
    pub fn set_global(&mut self, setting: &OsStr, module: &Module) -> Result<()> {
        let mut parts = setting.as_bytes().splitn(2, |&byte| byte == b'=');
        let Some((name, value)) = parts.next().map(text).zip(parts.next()) else {
            return Err(usage(format_args!("--global takes NAME=ARG, not `{}`", quote(setting))));
        };
        let global = module.program().global(&name)?;
        let bytes = match Form::parse(value) {
            Ok(Form::Array(form)) if !matches!(global.ty, Type::Pointer { .. }) => {
                self.contents(form, global)
            }
            _ => self.bytes(value, &name, &global.ty),
        };
        let bytes = bytes.with_context(|| {
            let value = quote(OsStr::from_bytes(value));
            format!("global `{name}`, of type `{}`, cannot take `{value}`", global.type_name)
        })?;
        Ok(module.write_global(&name, &bytes)?)
    }

    /// The array's bytes, if they are exactly those of the variable.
    fn contents(&mut self, form: ArrayForm<'_>, global: &Global) -> Result<Vec<u8>> {
        match form {
            ArrayForm::In(path) => {
                let unreadable = || format!("cannot read {}", path.display());
                let reader = Reader::open(path).with_context(unreadable)?;
                check_fit(&reader.header.dtype, &global.ty)?;
                let (needed, given) = (global.size, reader.header.data_bytes);
                ensure!(given as u64 == needed, "it has {needed} bytes, and the array has {given}");
                let mut bytes = vec![0; given];
                reader.read_into(&mut bytes).with_context(unreadable)?;
                Ok(bytes)
            }
            ArrayForm::Inline { dtype, contents } => {
                let is_opaque = matches!(global.ty, Type::Opaque { .. });
                let element = match (dtype, made_of(&global.ty)) {
                    (Some(name), known) if known.is_some() || is_opaque => {
                        let (dtype, _) = Dtype::named(&name).map_err(usage)?;
                        check_fit(&dtype, &global.ty)?;
                        array::real_element(&dtype)?
                    }
                    (_, Some(element)) => element,
                    _ if is_opaque => bail!("the image gives no type, so name one: int32:[1,2]"),
                    _ => bail!(
                        "its members differ in type, so it needs values in braces, or in:PATH"
                    ),
                };
                let (needed, given) = (global.size / element.size(), contents.count());
                ensure!(
                    given as u64 == needed,
                    "it takes {needed} of {}, not {given}",
                    element.name()
                );
                Ok(array::fill(&contents, element, &global.ty, self.memory()?.0)?
                    .read(<[u8]>::to_vec)?)
            }
            ArrayForm::InOut(_) | ArrayForm::Out { .. } => {
                bail!("a variable is only set, and never saved; use in:PATH")
            }
        }
    }
}

fn check_fit(dtype: &Dtype, ty: &Type) -> Result<()> {
    let name = &dtype.name;
    match (made_of(ty), dtype.scalar, innermost(ty)) {
        (.., Type::Opaque { .. }) => Ok(()),
        (Some(wanted), Some(given), _) if agree(given, wanted) => Ok(()),
        (_, None, &Type::Struct { size, .. }) if size == dtype.size as u64 => Ok(()),
        (Some(wanted), ..) => bail!("it needs an array of {}, not of {name}", wanted.name()),
        (None, _, record) => bail!(
            "it needs {}-byte records, not {name}; save a structured dtype with align=True",
            record.size()
        ),
    }
}

/// The rule for an array and a pointer.
fn agree(given: Scalar, wanted: Scalar) -> bool {
    number::unsigned(given) == number::unsigned(wanted)
        || matches!((given, wanted), (Scalar::U16, Scalar::F16 | Scalar::BF16))
}

fn innermost(ty: &Type) -> &Type {
    if let Type::Array { element, .. } = ty { innermost(element) } else { ty }
}

/// The one scalar type of all its parts, if there is one.
fn made_of(ty: &Type) -> Option<Scalar> {
    match innermost(ty) {
        &Type::Scalar(element) | &Type::Vector { element, .. } => Some(element),
        Type::Struct { fields: Some(fields), .. } => {
            let mut scalars = fields.iter().map(|field| made_of(&field.ty));
            scalars.next()?.filter(|&first| scalars.all(|other| other == Some(first)))
        }
        _ => None,
    }
}
