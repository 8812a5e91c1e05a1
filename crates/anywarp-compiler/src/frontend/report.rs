//! What the shim reports of a run of clang: its messages, and what the source defines.

use anywarp_core::portable::HEADER_DIRECTORY;
use anywarp_core::{
    CompileError, CompileErrorKind, Diagnostic, HostFunction, Location, Severity, Type,
};
use serde::{Deserialize, Deserializer};

use crate::object::Variable;

/// clang's limit, and its message about that.
const MOST_ERRORS: usize = 21;

#[derive(Debug, Deserialize)]
pub(crate) struct KernelSource {
    pub name: String,
    pub symbol: String,
    pub location: Option<Location>,
    pub parameters: Vec<ParameterSource>,
    /// The lines of the `return` statements in it and in the procedures that it calls, if known.
    pub return_lines: Option<Vec<u32>>,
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
    /// Each with the number of the program's token that it is about, after a lenient run.
    #[serde(deserialize_with = "join_notes")]
    pub messages: Vec<(Diagnostic, Option<usize>)>,
    pub kernels: Vec<KernelSource>,
    pub variables: Vec<Variable>,
    pub functions: Vec<HostFunction>,
    /// The symbol for each name expression.
    pub named: Vec<Option<String>>,
    /// The instances of kernel templates that the program uses, even if it has errors.
    pub instances: Vec<String>,
    /// After a lenient run, the program's tokens, each followed by a space. A pragma is `#`, and a
    /// string or character is `"`.
    pub tokens: String,
    pub missing_headers: Vec<MissingHeader>,
}

#[derive(Deserialize)]
pub(super) struct MissingHeader {
    pub name: String,
    pub location: Option<Location>,
}

#[derive(Deserialize)]
struct Message {
    level: Level,
    location: Option<Location>,
    token: Option<usize>,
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

fn join_notes<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<(Diagnostic, Option<usize>)>, D::Error> {
    let mut joined: Vec<(Diagnostic, Option<usize>)> = Vec::new();
    for message in Vec::<Message>::deserialize(from)? {
        let severity = match message.level {
            Level::Warning => Severity::Warning,
            Level::Error => Severity::Error,
            Level::Note => {
                if let Some((diagnostic, token)) = joined.last_mut() {
                    *token = token.or(message.token);
                    add_note(diagnostic, message);
                }
                continue;
            }
        };
        let Message { location, token, headline, detail, .. } = message;
        let message = headline.replace('\n', " ");
        joined.push((Diagnostic { severity, location, message, detail }, token));
    }
    Ok(joined)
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
pub(super) fn failure(mut diagnostics: Vec<Diagnostic>) -> CompileError {
    // A lenient run has no limit of its own.
    let errors = diagnostics.iter().enumerate().filter(|(_, it)| it.severity == Severity::Error);
    let end = errors.map(|(at, _)| at).nth(MOST_ERRORS);
    diagnostics.truncate(end.unwrap_or(diagnostics.len()));
    match diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        true => CompileError { kind: CompileErrorKind::Invalid, diagnostics },
        false => CompileError::internal("clang failed without a message"),
    }
}
