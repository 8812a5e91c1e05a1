//! The kernels of a CUDA or HIP file that does not compile as a whole.
//!
//! clang is run again and again, each time without the host code in which it found errors. Only a
//! run with no error gives code, so nothing rests on how clang recovers from one. What is left out is
//! chosen so that device code which needs it fails, and does not quietly mean something else.

use std::collections::BTreeSet;
use std::ops::Range;

use anywarp_core::{Diagnostic, Severity};

use super::outline::{Declaration, Form, declarations};
use super::report::{MissingHeader, Report};
use super::{Run, expressions};
use crate::shim::Edit;

/// A run leaves out all that fails, and the next one what depended on that.
const MOST_RUNS: usize = 16;

/// Bodies that call a function of `anywarp/refused.h`.
const HOST_CODE: &str = "__anywarp_host_code ( ) ;";
const HOST_VALUE: &str = "return __anywarp_host_value ;";
const LAUNCH: &str = "__anywarp_launch ( ) ;";
const TEXTURE: &str = "__anywarp_texture ( ) ;";

/// Their macros do not configure kernels, so leaving them out needs no warning.
const HOST_HEADERS: &str = "ctype.h dirent.h dlfcn.h errno.h fcntl.h getopt.h malloc.h memory.h mpi.h \
    omp.h pthread.h signal.h stdarg.h strings.h time.h unistd.h windows.h cublas.h cublas_v2.h \
    cuda_profiler_api.h cudnn.h cufft.h curand.h cusolverDn.h cusparse.h nccl.h nvrtc.h";

/// `run` compiles with these edits and this text after the source, and skips missing headers.
/// Gives `None` if the file has no host code to blame.
pub(super) fn compile<'c, E>(
    mut run: impl FnMut(&[Edit], &str) -> Result<Run<'c>, E>,
) -> Result<Option<Run<'c>>, E> {
    let (mut edits, mut instances, mut causes) = (BTreeSet::new(), None, Vec::new());
    let mut has_host_code = None;
    for runs in 1.. {
        let mut last = run(&outermost(&edits), instances.as_deref().unwrap_or_default())?;
        let tokens = Vec::from_iter(last.report.tokens.split_terminator(' '));
        let program = Program { top: declarations(&tokens, 0..tokens.len()), tokens };
        let has_host_code = *has_host_code.get_or_insert_with(|| program.has_host_code());
        // Launches that are about to be left out have instantiated these.
        instances.get_or_insert_with(|| expressions::instances(&last.report.instances));

        let before = edits.clone();
        for (error, token) in errors(&last.report) {
            let remedies = token.map(|at| program.remedies(&program.top, at, error));
            let is_allowed = |edit: &Edit| has_host_code || program.concerns_refused_feature(edit);
            let mut remedies = remedies.into_iter().flatten().filter(is_allowed);
            if let Some(edit) = remedies.find(|edit| !before.contains(edit))
                && edits.insert(edit.clone())
                && edit.statements.is_none()
            {
                causes.push((program.names_before(&edit), error.clone()));
            }
        }
        if edits != before && runs < MOST_RUNS {
            continue;
        }
        let missing = std::mem::take(&mut last.report.missing_headers);
        let needs_no_excuse = last.module.is_some() && missing.iter().all(is_for_host);
        if !has_host_code && !needs_no_excuse {
            break;
        }
        let messages = std::mem::take(&mut last.report.messages);
        let is_wanted = |(message, token): &(Diagnostic, Option<usize>)| {
            message.severity == Severity::Error || token.is_none_or(|at| !program.is_host_body(at))
        };
        let mut messages: Vec<_> = messages.into_iter().filter(is_wanted).collect();
        messages.iter_mut().for_each(|(message, _)| add_cause(message, &causes));
        let needs_library = |(it, _): &(Diagnostic, _)| {
            it.severity == Severity::Error
                && [&it.message, &it.detail].iter().any(|it| it.contains("std"))
        };
        let shows_all = messages.iter().any(needs_library);
        let skipped = missing.into_iter().filter(|header| shows_all || !is_for_host(header));
        messages.splice(0..0, skipped.map(|header| (warn_of(header), None)));
        last.report.messages = messages;
        return Ok(Some(last));
    }
    Ok(None)
}

fn errors(report: &Report) -> impl Iterator<Item = (&Diagnostic, Option<usize>)> {
    let all = report.messages.iter().map(|(message, token)| (message, *token));
    all.filter(|(message, _)| message.severity == Severity::Error)
}

/// In order, and without those that lie inside another.
fn outermost(edits: &BTreeSet<Edit>) -> Vec<Edit> {
    // Of two for one body, the later remedy is the greater.
    let mut edits = Vec::from_iter(edits.iter().rev().cloned());
    edits.sort_by_key(|edit| (edit.start, std::cmp::Reverse(edit.end)));
    edits.dedup_by(|next, kept| next.start < kept.end);
    edits
}

fn is_for_host(MissingHeader { name, .. }: &MissingHeader) -> bool {
    !name.contains(['.', '/'])
        || name.starts_with("sys/")
        || HOST_HEADERS.split_whitespace().any(|known| known == name)
}

fn warn_of(MissingHeader { name, mut location }: MissingHeader) -> Diagnostic {
    location.iter_mut().for_each(|at| at.column = 1);
    Diagnostic {
        severity: Severity::Warning,
        location,
        message: format!("'{name}' file not found, so it is left out"),
        detail: "note: if kernels need its macros or declarations, give its folder with -I\n"
            .into(),
    }
}

/// Says why a name that an error quotes is undeclared or incomplete.
fn add_cause(error: &mut Diagnostic, causes: &[(Vec<String>, Diagnostic)]) {
    let quoted = error.message.split('\'').skip(1).step_by(2);
    let words = Vec::from_iter(quoted.flat_map(|it| it.split(|c| !is_in_name(c))));
    let is_about = |(names, _): &&(Vec<String>, _)| names.iter().any(|it| words.contains(&&**it));
    if let Some((_, Diagnostic { location: Some(at), message, .. })) = causes.iter().find(is_about)
    {
        error.detail +=
            &format!("{at}: note: a declaration was left out as host code: {message}\n");
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_texture_function(name: &str) -> bool {
    let rest = name.strip_prefix("tex").or(name.strip_prefix("surf"));
    rest.is_some_and(|rest| ["1D", "2D", "3D", "Cubemap"].iter().any(|it| rest.starts_with(it)))
}

struct Program<'t> {
    tokens: Vec<&'t str>,
    top: Vec<Declaration>,
}

impl Program<'_> {
    fn has_attribute(&self, within: Range<usize>, names: &[&str]) -> bool {
        let is_one = |it: &[&str]| it[0] == "__attribute__" && names.contains(&it[3]);
        self.tokens[within].windows(4).any(is_one)
    }

    fn spells(&self, within: Range<usize>, names: &[&str]) -> bool {
        self.tokens[within].iter().any(|token| names.contains(token))
    }

    /// Whether its errors are the user's business. A kernel's qualifier may be misspelt.
    fn is_device_code(&self, declaration @ Declaration { tokens, form }: &Declaration) -> bool {
        let head = declaration.head();
        // A host function may hold a lambda for the device.
        let uses_indices = || {
            self.spells(tokens.clone(), &["threadIdx", "blockIdx"])
                && !self.has_attribute(tokens.clone(), &["device"])
        };
        self.has_attribute(head.clone(), &["device", "global", "constant", "shared"])
            || self.tokens[head].iter().any(|name| name.starts_with(expressions::NAME))
            || matches!(form, Form::Function(_))
                && (self.has_attribute(tokens.clone(), &["global"]) || uses_indices())
    }

    fn has_host_code(&self) -> bool {
        let is_host_function = |it: &Declaration| {
            matches!(it.form, Form::Function(_) | Form::Prototype)
                && !self.is_device_code(it)
                && !self.spells(it.head(), &["constexpr", "static_assert", "typedef"])
        };
        let members = self.top.iter().flat_map(|it| match &it.form {
            Form::Class(_, body) => declarations(&self.tokens, body.clone()),
            _ => Vec::new(),
        });
        self.top.iter().any(is_host_function) || members.into_iter().any(|it| is_host_function(&it))
    }

    fn is_host_body(&self, token: usize) -> bool {
        around(&self.top, token).is_some_and(|it| {
            matches!(it.form, Form::Function(_))
                && !self.is_device_code(it)
                && !self.spells(it.head(), &["constexpr"])
        })
    }

    /// Also a texture or surface reference, which is a variable of the host.
    fn concerns_refused_feature(&self, edit: &Edit) -> bool {
        edit.statements.is_some_and(|(_, words)| [LAUNCH, TEXTURE].contains(&words))
            || self.tokens[edit.start..edit.end]
                .windows(2)
                .any(|it| matches!(it, ["texture" | "surface", "<"]))
    }

    /// The names in the declaration that `edit` cuts, or in its head if it is a class's body.
    fn names_before(&self, edit: &Edit) -> Vec<String> {
        let start = around(&self.top, edit.start).map_or(edit.start, |it| it.tokens.start);
        let range = if start < edit.start { start..edit.start } else { edit.start..edit.end };
        let is_declared = |it: &&[&str]| [";", "=", "(", "[", "{", ":"].contains(&it[1]);
        let tokens = &self.tokens[range.start..self.tokens.len().min(range.end + 1)];
        tokens.windows(2).filter(is_declared).map(|it| it[0].to_owned()).collect()
    }

    /// What to leave out for an error at `token`, from the least to the most.
    fn remedies(&self, scope: &[Declaration], token: usize, error: &Diagnostic) -> Vec<Edit> {
        let Some(declaration @ Declaration { tokens, form }) = around(scope, token) else {
            return Vec::new();
        };
        let is_device_code = self.is_device_code(declaration);
        let whole = Edit::blank(tokens.clone());
        match form {
            Form::Function(body) if is_device_code => {
                let feature = |at: usize| match self.tokens[at] {
                    "<<<" => Some((at, LAUNCH)),
                    name => is_texture_function(name).then_some((at, TEXTURE)),
                };
                let found = body.clone().find_map(feature).filter(|_| body.contains(&token));
                found
                    .and_then(|(at, words)| Edit::replace(body.clone(), at, words))
                    .into_iter()
                    .collect()
            }
            // It runs on the device too, where another overload would take the place of a missing one.
            Form::Function(body) if self.spells(declaration.head(), &["constexpr"]) => {
                let bodies =
                    [HOST_CODE, HOST_VALUE].map(|it| Edit::replace(body.clone(), body.start, it));
                let is_in_head =
                    token < body.start && !error.message.starts_with("no return statement");
                if is_in_head { vec![whole] } else { bodies.into_iter().flatten().collect() }
            }
            Form::Function(body) if body.contains(&token) => {
                Edit::replace(body.clone(), body.start, HOST_CODE)
                    .into_iter()
                    .chain([whole])
                    .collect()
            }
            _ if is_device_code => Vec::new(),
            Form::Class(definition, body) => {
                // Without its definition it has no layout, and a specialisation still hides the
                // primary template.
                let incomplete = [Edit::blank(*definition..tokens.end), whole];
                let members = declarations(&self.tokens, body.clone());
                match around(&members, token) {
                    Some(member) if !self.shapes_layout(member) => {
                        self.remedies(&members, token, error)
                    }
                    _ => incomplete.into(),
                }
            }
            _ if error.message.starts_with("static assertion failed") => Vec::new(),
            Form::Other if self.specialises_variable(tokens.clone()) => Vec::new(),
            _ => vec![whole],
        }
    }

    fn shapes_layout(&self, Declaration { tokens, form }: &Declaration) -> bool {
        match form {
            Form::Function(_) => false,
            Form::Prototype => self.spells(tokens.clone(), &["virtual"]),
            Form::Class(_, body) => self.tokens[body.end..tokens.end].len() > 2,
            Form::Other => !self.spells(tokens.clone(), &["static", "typedef", "using", "friend"]),
        }
    }

    fn specialises_variable(&self, within: Range<usize>) -> bool {
        let tokens = &self.tokens[within];
        tokens.first() == Some(&"template") && tokens.windows(2).any(|it| it == [">", "="])
    }
}

fn around(scope: &[Declaration], token: usize) -> Option<&Declaration> {
    let found = scope.get(scope.partition_point(|it| it.tokens.end <= token));
    found.filter(|it| it.tokens.contains(&token))
}
