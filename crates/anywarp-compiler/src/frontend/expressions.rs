//! Name expressions: text after the source, which makes clang instantiate and resolve them.

use std::collections::BTreeSet;

use anywarp_core::{Alias, CompileError, Diagnostic, Language, UnitJob};

use super::report::Report;

/// Starts the name of each function that holds an expression; `shim/instances.cpp` reads them.
pub(super) const NAME: &str = "__anywarp_name_";
const FILE: &str = "<name expression>";

fn holder(name: &str, expression: &str) -> String {
    // The blank line ends a directive that the source continues with a backslash.
    format!(
        "\n\n#line 1 \"{FILE}\"\n\
         static inline __attribute__((host, unused)) void {name}() {{ \
         __attribute__((unused)) auto &&named =\n#line 1\n{expression}\n; }}"
    )
}

pub(super) fn text_for(job: &UnitJob) -> Result<String, CompileError> {
    let text = |(index, expression): (usize, &String)| {
        let problem = if !matches!(job.language, Language::Cuda | Language::Hip) {
            "only CUDA and HIP have name expressions"
        } else if expression.contains(['\n', '\r', '\0', '#', ';', '\\'])
            || expression.contains("/*")
        {
            "it must be one C++ expression, on one line"
        } else {
            return Ok(holder(&format!("{NAME}{index}"), expression));
        };
        Err(CompileError::invalid(None, format!("cannot resolve {expression:?}: {problem}")))
    };
    job.options.name_expressions.iter().enumerate().map(text).collect()
}

/// clang would speak of the variable that holds the expression.
pub(super) fn reword(message: &mut Diagnostic) {
    if message.location.as_ref().is_some_and(|at| at.file == FILE)
        && message.message.contains("'named'")
    {
        message.message = "the expression names several overloads, or lacks template arguments; \
                           cast it to the type of one"
            .into();
        message.detail.clear();
        message.location.iter_mut().for_each(|at| at.column = 1);
    }
}

/// Text that instantiates those of the kernels that source can spell.
pub(super) fn instances(names: &[String]) -> String {
    let can_spell =
        |name: &&String| !["(lambda", "(unnamed", "(anonymous"].iter().any(|it| name.contains(it));
    let names = BTreeSet::from_iter(names.iter().filter(can_spell)).into_iter().enumerate();
    names.map(|(index, name)| holder(&format!("__anywarp_instance_{index}"), name)).collect()
}

pub(super) fn aliases(job: &UnitJob, report: &Report) -> Result<Vec<Alias>, CompileError> {
    let kernels = report.kernels.iter().map(|kernel| &kernel.symbol);
    let defined = BTreeSet::from_iter(kernels.chain(report.variables.iter().map(|it| &it.symbol)));
    let alias = |(index, name): (usize, &String)| {
        let symbol = report.named.get(index).and_then(Option::as_ref);
        let symbol = symbol.filter(|symbol| defined.contains(symbol)).ok_or_else(|| {
            let message =
                format!("`{name}` names no kernel or device variable that the source defines");
            CompileError::invalid(None, message)
        })?;
        Ok(Alias { name: name.clone(), symbol: symbol.clone() })
    };
    job.options.name_expressions.iter().enumerate().map(alias).collect()
}
