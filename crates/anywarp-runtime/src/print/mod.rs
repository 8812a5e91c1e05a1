//! Turning a launch's `printf` records into text for the application.

mod float;
mod format;
pub(crate) mod rust;

use std::io;
use std::sync::Arc;

use anywarp_core::runtime::{self, Argument, Syntax};

/// Text is passed on at the first end of a line after this much.
const BATCH_BYTES: usize = 64 << 10;
/// And after this much even without one, so that memory stays bounded.
const MOST_BATCH_BYTES: usize = 1 << 20;

/// What a launch printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Printed<'a> {
    /// The text of one or more whole calls of `printf`.
    Text(&'a [u8]),
    /// Follows the text if calls were lost because the buffer was full, or a format was wrong. It
    /// is one line, with no line ending.
    Warning(&'a str),
}

pub type Sink = Arc<dyn Fn(Printed<'_>) -> io::Result<()> + Send + Sync>;

/// `lost` calls did not fit in a buffer of `capacity` bytes.
pub(crate) fn deliver(records: &[u8], lost: u64, capacity: u64, sink: &Sink) -> io::Result<()> {
    let (mut text, mut first_problem) = (Vec::new(), None);
    for record in runtime::records(records) {
        if record.syntax == Syntax::Rust {
            let values = record.arguments.iter().map_while(|argument| match argument {
                Argument::Text(bytes) => Some(*bytes),
                _ => None,
            });
            text.extend(rust::format(record.format, values).bytes());
        } else {
            let problem = format::format(record.format, &record.arguments, &mut text).err();
            first_problem = first_problem.or(problem);
        }
        if text.len() >= if text.ends_with(b"\n") { BATCH_BYTES } else { MOST_BATCH_BYTES } {
            sink(Printed::Text(&text))?;
            text.clear();
        }
    }
    if !text.is_empty() {
        sink(Printed::Text(&text))?;
    }
    if let Some(problem) = first_problem {
        sink(Printed::Warning(&format!("printf's {problem}, so it was printed as it is written")))?;
    }
    if lost > 0 {
        let calls = if lost == 1 { "call was" } else { "calls were" };
        sink(Printed::Warning(&format!(
            "printf overflow: {lost} {calls} lost, because the buffer of {capacity} bytes was full"
        )))?;
    }
    Ok(())
}
