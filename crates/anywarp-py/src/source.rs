//! Source code with its options.

use std::path::PathBuf;

use anywarp::Language;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::OrRaise;

#[pyclass(frozen, module = "anywarp._native")]
pub struct Source(pub anywarp::Source);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    options: Words,
    defines: Vec<(String, String)>,
    include_directories: Vec<PathBuf>,
    name_expressions: Vec<String>,
    link: Vec<Py<Source>>,
    fast_math: bool,
    debug: bool,
    host: bool,
}

#[derive(FromPyObject)]
enum Words {
    Line(String),
    List(Vec<String>),
}

#[pymethods]
impl Source {
    /// Without `code`, `path` is read.
    #[new]
    fn new(
        py: Python<'_>,
        code: Option<&[u8]>,
        language: Option<&str>,
        path: Option<PathBuf>,
        settings: Settings,
    ) -> PyResult<Self> {
        let source = match (code, path) {
            (Some(code), Some(path)) => in_memory(code, language)?.path(path),
            (Some(code), None) => in_memory(code, language)?,
            (None, path) => {
                let (path, language) = (path.unwrap_or_default(), language.map(parse).transpose()?);
                let read = || match language {
                    Some(language) => anywarp::Source::file_as(&path, language),
                    None => anywarp::Source::file(&path),
                };
                py.detach(read).or_raise(py)?
            }
        };
        Ok(Self(settings.apply(source)))
    }
}

impl Settings {
    fn apply(self, source: anywarp::Source) -> anywarp::Source {
        use anywarp::Source;
        // The options come later, so that a flag which is off here does not undo one of them.
        let source = source.fast_math(self.fast_math).debug(self.debug);
        let source = if self.host { source.for_host() } else { source };
        let source = self.defines.into_iter().fold(source, |it, (name, to)| it.define(name, to));
        let source = self.include_directories.into_iter().fold(source, Source::include_directory);
        let source = self.name_expressions.into_iter().fold(source, Source::name_expression);
        let source = self.link.iter().fold(source, |it, library| it.link(library.get().0.clone()));
        match self.options {
            Words::Line(line) => source.option_line(&line),
            Words::List(words) if words.is_empty() => source,
            Words::List(words) => source.options(words),
        }
    }
}

fn in_memory(code: &[u8], language: Option<&str>) -> PyResult<anywarp::Source> {
    Ok(match language.unwrap_or("cuda") {
        "bundle" => anywarp::Source::bundle(code),
        "image" => anywarp::Source::image(code),
        language => anywarp::Source::new(parse(language)?, code),
    })
}

fn parse(language: &str) -> PyResult<Language> {
    Ok(match language {
        "cuda" => Language::Cuda,
        "hip" => Language::Hip,
        "opencl" => Language::OpenCl,
        "rust" => Language::Rust,
        "llvm-ir" => Language::LlvmIr,
        "c" => Language::C,
        "c++" => Language::Cpp,
        _ => {
            return Err(PyValueError::new_err(format!(
                "language is `{language}`, but must be cuda, hip, opencl, rust, llvm-ir, c or c++; \
                 bytes may also be a bundle or an image"
            )));
        }
    })
}
