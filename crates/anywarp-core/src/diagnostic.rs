//! Errors and warnings about a user's source.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A place in a source file. Lines and columns count from 1; 0 means unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        [self.line, self.column].iter().take_while(|&&n| n > 0).try_for_each(|n| write!(f, ":{n}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub location: Option<Location>,
    /// One line, without the location or the severity.
    pub message: String,
    /// Lines shown below the message, such as the source excerpt and notes. May be empty. If it
    /// starts with the severity, it is the whole text as another compiler wrote it.
    pub detail: String,
}

impl Diagnostic {
    pub fn error(location: Option<Location>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, location, message: message.into(), detail: String::new() }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        let severity = match self.severity {
            Severity::Warning => "warning",
            Severity::Error => "error",
        };
        if self.detail.starts_with(severity) && self.detail.contains(&self.message) {
            return f.write_str(&self.detail);
        }
        write!(f, "{severity}: {}", self.message)?;
        self.detail.lines().try_for_each(|line| write!(f, "\n{line}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CompileErrorKind {
    /// The input is not a valid program.
    Invalid,
    /// The input is valid, but needs something that the target or anywarp lacks.
    Unsupported,
    /// The input is past a documented limit.
    Limit,
    /// A fault in anywarp or in LLVM.
    Internal,
}

/// Why a job failed. Holds at least one error, and the warnings that came with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompileError {
    pub kind: CompileErrorKind,
    pub diagnostics: Vec<Diagnostic>,
}

impl CompileError {
    pub fn new(
        kind: CompileErrorKind,
        location: Option<Location>,
        message: impl Into<String>,
    ) -> Self {
        Self { kind, diagnostics: vec![Diagnostic::error(location, message)] }
    }

    pub fn invalid(location: Option<Location>, message: impl Into<String>) -> Self {
        Self::new(CompileErrorKind::Invalid, location, message)
    }

    pub fn unsupported(location: Option<Location>, message: impl Into<String>) -> Self {
        Self::new(CompileErrorKind::Unsupported, location, message)
    }

    pub fn limit(location: Option<Location>, message: impl Into<String>) -> Self {
        Self::new(CompileErrorKind::Limit, location, message)
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new(CompileErrorKind::Internal, None, format!("internal compiler error: {message}"))
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for CompileError {}
