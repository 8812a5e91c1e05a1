//! `--const`: which parameters it names, and for `compile` their values.

use anyhow::{Context, Result, anyhow};
use anywarp::{Assumptions, Language, Parameter, Signature};

use crate::arguments::{Arguments, Builder};
use crate::report::usage;

/// The index of the parameter with this name or index.
pub fn index(kernel: &Signature, name: &str) -> Result<usize> {
    let parameters = &kernel.parameters;
    let is_named = |parameter: &Parameter| !name.is_empty() && parameter.name == name;
    let by_index = || name.parse().ok().filter(|&index| index < parameters.len());
    let found = parameters.iter().position(is_named).or_else(by_index);
    found.ok_or_else(|| anyhow!("--const names `{name}`, but `{kernel}` has no such parameter"))
}

/// Splits `NAME=VALUE`.
pub fn setting(text: &str) -> Result<(&str, &str)> {
    text.split_once('=')
        .ok_or_else(|| usage(format_args!("--const takes NAME=VALUE, not `{text}`")))
}

/// The values of `compile --const`, each with its parameter's index.
pub struct Values(Vec<(usize, Arguments)>);

impl Values {
    pub fn read(settings: &[String], kernel: &Signature, language: Language) -> Result<Self> {
        let read = |text: &String| {
            let (name, value) = setting(text)?;
            let index = index(kernel, name)?;
            let parameter = &kernel.parameters[index];
            let value = Builder::literal(language, value, parameter).with_context(|| {
                format!("parameter {index}, `{parameter}`, cannot be `{value}`")
            })?;
            Ok((index, value))
        };
        settings.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub fn assumptions(&self) -> Assumptions<'_> {
        let values = self.0.iter().flat_map(|(at, it)| it.list().into_iter().map(|it| (*at, it)));
        values.fold(Assumptions::new(), |all, (index, value)| all.constant(index, value))
    }
}
