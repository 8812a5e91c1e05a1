//! Advice for CUDA and HIP source that was written for a whole toolkit.

use anywarp_core::{Diagnostic, Severity};

const ONLY_DEVICE_CODE: &str = "note: only device code is compiled, without the host's API or \
                                headers; remove the host code, or put it under `#ifndef __ANYWARP__`\n";

/// Explains the first error that looks like one in host code.
pub(super) fn explain_host_code(diagnostics: &mut [Diagnostic]) {
    let is_about_host =
        |it: &&mut Diagnostic| it.severity == Severity::Error && is_host(&it.message);
    if let Some(diagnostic) = diagnostics.iter_mut().find(is_about_host) {
        diagnostic.detail += ONLY_DEVICE_CODE;
    }
}

fn is_host(message: &str) -> bool {
    let mut parts = message.split('\'');
    let (Some(before), Some(name), Some(after)) = (parts.next(), parts.next(), parts.next()) else {
        return false;
    };
    if after.starts_with(" file not found") {
        return !name.contains('.')
            || name.starts_with("sys/")
            || ["omp.h", "pthread.h", "time.h", "unistd.h", "windows.h"].contains(&name);
    }
    let is_api = |prefix| {
        name.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase))
    };
    ["use of undeclared identifier ", "unknown type name "].contains(&before)
        && (["cuda", "cu", "hip"].into_iter().any(is_api)
            || ["FILE", "exit", "fprintf", "rand", "srand", "stderr"].contains(&name))
}
