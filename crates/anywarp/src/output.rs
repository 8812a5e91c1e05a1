//! Where the text that kernels print goes.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use anywarp_runtime::Printed;

#[derive(Clone)]
pub(crate) struct Sink(pub anywarp_runtime::Sink);

/// Standard output, as on a GPU. A warning is a line there too, which marks what is missing.
impl Default for Sink {
    fn default() -> Self {
        Self(Arc::new(|printed| {
            let mut stdout = io::stdout().lock();
            match printed {
                Printed::Text(text) => stdout.write_all(text)?,
                Printed::Warning(warning) => writeln!(stdout, "[anywarp: {warning}]")?,
                _ => {}
            }
            stdout.flush()
        }))
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sink")
    }
}
