//! Errors and warnings about a kernel's source.

use std::fmt;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the source or an `#include` names it.
    pub file: String,
    /// Counts from 1; 0 means unknown.
    pub line: u32,
    /// Counts from 1; 0 means unknown.
    pub column: u32,
}

impl Location {
    pub(crate) fn new(location: &anywarp_core::Location) -> Self {
        Self { file: location.file.clone(), line: location.line, column: location.column }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column } = self.clone();
        anywarp_core::Location { file, line, column }.fmt(f)
    }
}

/// Whether a [`Diagnostic`] stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The build goes on.
    Warning,
    /// The build fails.
    Error,
}

/// One message from the compiler. It displays as `file:line:column: warning: message`, followed by
/// the source excerpt and notes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(pub(crate) anywarp_core::Diagnostic);

impl Diagnostic {
    pub(crate) fn list(diagnostics: &[anywarp_core::Diagnostic]) -> Vec<Self> {
        diagnostics.iter().cloned().map(Self).collect()
    }

    /// Whether this is a warning or an error.
    pub fn severity(&self) -> Severity {
        match self.0.severity {
            anywarp_core::Severity::Warning => Severity::Warning,
            anywarp_core::Severity::Error => Severity::Error,
        }
    }

    /// The place that the message is about, if it has one.
    pub fn location(&self) -> Option<Location> {
        self.0.location.as_ref().map(Location::new)
    }

    /// One line, without the location or the severity.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
