//! The kernels of a CUDA or HIP file that does not compile as a whole.
//!
//! clang is run again and again, each time without the host code in which it found errors. Only a
//! run with no error gives code, so nothing rests on how clang recovers from one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anywarp_core::{Diagnostic, Severity};

use super::remedies::{Leave, Program};
use super::report::MissingHeader;
use super::{Run, expressions};
use crate::shim::Edit;

/// A run leaves out all that fails, and the next one what depended on that.
const MOST_RUNS: usize = 16;

/// Kernels need nothing of theirs, so leaving them out needs no warning.
const HOST_HEADERS: &str = "ctype.h dirent.h dlfcn.h errno.h fcntl.h getopt.h malloc.h memory.h \
    mpi.h omp.h pthread.h signal.h stdarg.h strings.h time.h unistd.h windows.h cublas.h \
    cublasLt.h cuda_profiler_api.h cudnn.h cufft.h curand.h cusolverDn.h cusparse.h nccl.h nvrtc.h";

/// Libraries for device code that anywarp lacks.
const DEVICE_HEADERS: [&str; 2] = ["curand_kernel.h", "hiprand/hiprand_kernel.h"];

/// Each edit, with the error that led to it and the token of that.
type Edits = BTreeMap<Edit, (Diagnostic, usize)>;

/// `run` compiles with these edits and this text after the source, and skips missing headers.
/// Gives `None` if the file has no host code to blame.
pub(super) fn compile<'c, E>(
    may_have_host_code: bool,
    mut run: impl FnMut(&[Edit], &str) -> Result<Run<'c>, E>,
) -> Result<Option<Run<'c>>, E> {
    let (mut edits, mut first) = (Edits::new(), None);
    for runs in 1.. {
        let instances = first.as_ref().map_or("", |(_, text): &(_, String)| text);
        let mut last = run(&outermost(&edits), instances)?;
        let text = std::mem::take(&mut last.report.tokens);
        let (program, missing) = (Program::new(&text), &last.report.missing_headers);
        let (leave, _) = *first.get_or_insert_with(|| {
            let host_code = may_have_host_code && program.has_host_code();
            let is_library = |it: &MissingHeader| {
                DEVICE_HEADERS.contains(&&*it.name) || host_code && !is_for_host(it)
            };
            // Launches that are about to be left out have instantiated these.
            let instances = [&last.report.instances[..], &program.launched()].concat();
            let leave = Leave { host_code, device_code: missing.iter().any(is_library) };
            (leave, expressions::instances(&instances))
        });

        let mut new = Edits::new();
        for (error, token) in &last.report.messages {
            let Some(at) = token.filter(|_| error.severity == Severity::Error) else { continue };
            let mut remedies = program.remedies(at, &error.message, leave).into_iter();
            if let Some(edit) = remedies.find(|edit| !edits.contains_key(edit)) {
                new.entry(edit).or_insert_with(|| (error.clone(), at));
            }
        }
        if !new.is_empty() && runs < MOST_RUNS {
            edits.extend(new);
            continue;
        }
        let needs_no_excuse = last.module.is_some() && missing.iter().all(is_for_host);
        let is_explained = leave.host_code || leave.device_code || needs_no_excuse;
        return Ok(is_explained.then(|| conclude(last, &program, &edits)));
    }
    Ok(None)
}

/// Says what the user needs to know of all that was left out.
fn conclude<'c>(mut last: Run<'c>, program: &Program<'_>, edits: &Edits) -> Run<'c> {
    let applied = outermost(edits);
    let mut messages = Vec::new();
    let missing = std::mem::take(&mut last.report.missing_headers);
    let may_lack_macros = missing.iter().any(|header| header.name.contains('.'));
    for (mut message, token) in std::mem::take(&mut last.report.messages) {
        let is_noise = token.is_some_and(|at| program.is_in_host_function(at))
            || message.message.ends_with("is not defined, evaluates to 0") && !may_lack_macros;
        if message.severity == Severity::Error || !is_noise {
            add_cause(&mut message, program, &applied, edits);
            messages.push(message);
        }
    }
    for edit in &applied {
        let (error, at) = &edits[edit];
        let noted = |severity, note: String| Diagnostic {
            severity,
            detail: format!("{}note: {note}\n", error.detail),
            ..error.clone()
        };
        if let Some((name, severity)) = program.uncovered_name(edit, *at, &applied) {
            let note = format!("without this declaration, device code may get another `{name}`");
            messages.push(noted(severity, note));
        } else if program.needs_library(edit) {
            messages
                .push(noted(Severity::Warning, "the code that has this error is left out".into()));
        }
    }
    let errors = || messages.iter().filter(|it| it.severity == Severity::Error);
    last.module.take_if(|_| errors().next().is_some());
    let needs_std = errors().any(|it| it.message.contains("std") || it.detail.contains("std::"));
    let skipped = missing.into_iter().filter(|header| needs_std || !is_for_host(header));
    last.report.messages = skipped.map(warn_of).chain(messages).map(|it| (it, None)).collect();
    last
}

/// In order, and without those that lie inside another.
fn outermost(edits: &Edits) -> Vec<Edit> {
    // Of two for one body, the later remedy is the greater.
    let mut edits = Vec::from_iter(edits.keys().rev().cloned());
    edits.sort_by_key(|edit| (edit.start, Reverse(edit.end)));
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
fn add_cause(error: &mut Diagnostic, program: &Program<'_>, applied: &[Edit], edits: &Edits) {
    let quoted = error.message.split('\'').skip(1).step_by(2);
    let words =
        Vec::from_iter(quoted.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_')));
    let is_about = |edit: &&Edit| program.names_lost_by(edit).any(|name| words.contains(&name));
    if let Some((Diagnostic { location: Some(at), message, .. }, _)) =
        applied.iter().find(is_about).map(|it| &edits[it])
    {
        error.detail +=
            &format!("{at}: note: a declaration was left out as host code: {message}\n");
    }
}
