//! What the shim reports of a run of clang: its messages, and what the source defines.

use anywarp_core::portable::HEADER_DIRECTORY;
use anywarp_core::{
    CompileError, CompileErrorKind, Diagnostic, HostFunction, Location, Severity, Type,
};
use serde::Deserialize;

use crate::object::Variable;

#[derive(Debug, Deserialize)]
pub(crate) struct KernelSource {
    pub name: String,
    pub symbol: String,
    pub location: Option<Location>,
    pub parameters: Vec<ParameterSource>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct ParameterSource {
    pub name: String,
    pub type_name: String,
    pub ty: Type,
    pub align: u64,
    /// What the parameter is, in the plural, if it is an opaque handle such as an image.
    pub handle_kind: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Report {
    messages: Vec<Message>,
    pub kernels: Vec<KernelSource>,
    pub variables: Vec<Variable>,
    pub functions: Vec<HostFunction>,
}

#[derive(Deserialize)]
struct Message {
    level: Level,
    location: Option<Location>,
    headline: String,
    /// The excerpt and what goes with it. A note's detail starts with its own headline.
    detail: String,
}

#[derive(Deserialize)]
enum Level {
    Note,
    Warning,
    Error,
}

pub(super) fn read(json: &[u8]) -> Result<(Report, Vec<Diagnostic>), CompileError> {
    let mut report: Report = serde_json::from_slice(json).map_err(CompileError::internal)?;
    let mut diagnostics = Vec::new();
    for message in std::mem::take(&mut report.messages) {
        let severity = match message.level {
            Level::Warning => Severity::Warning,
            Level::Error => Severity::Error,
            Level::Note => {
                if let Some(diagnostic) = diagnostics.last_mut() {
                    add_note(diagnostic, message);
                }
                continue;
            }
        };
        let Message { location, headline, detail, .. } = message;
        let message = headline.replace('\n', " ");
        diagnostics.push(Diagnostic { severity, location, message, detail });
    }
    Ok((report, diagnostics))
}

fn add_note(diagnostic: &mut Diagnostic, note: Message) {
    match note.detail.is_empty() {
        true => diagnostic.detail += &format!("note: {}\n", note.headline),
        false => diagnostic.detail += &note.detail,
    }
    // A fault inside one of our templates belongs to the line that instantiated it.
    let is_ours = |at: &Location| at.file.starts_with(HEADER_DIRECTORY);
    if diagnostic.location.as_ref().is_some_and(is_ours)
        && let Some(location) = note.location.filter(|at| !is_ours(at))
    {
        diagnostic.location = Some(location);
    }
}

/// The error for a run that gave no module.
pub(super) fn failure(diagnostics: Vec<Diagnostic>) -> CompileError {
    match diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        true => CompileError { kind: CompileErrorKind::Invalid, diagnostics },
        false => CompileError::internal("clang failed without a message"),
    }
}
