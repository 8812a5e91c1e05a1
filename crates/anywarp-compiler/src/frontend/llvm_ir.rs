//! LLVM IR, as text or bitcode.

use anywarp_core::{CompileError, Location};
use anywarp_llvm::{Context, Module};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Stands for the file in LLVM's messages, where a real path could not be told from a position.
const BUFFER_NAME: &str = "input";

pub(super) fn parse<'c>(
    context: &'c Context,
    source: &[u8],
    file: &Location,
) -> Result<Module<'c>, CompileError> {
    // LLVM would read it as text, and so as an empty module.
    if source.is_empty() && file.file.ends_with(".bc") {
        return Err(invalid(file.clone(), "damaged LLVM bitcode", "the file is empty"));
    }
    let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
    let module = Module::parse(context, source, BUFFER_NAME).map_err(|error| {
        let (location, message) = split_position(&error.0, file);
        let is_bitcode = source.starts_with(b"BC\xC0\xDE");
        let kind = if is_bitcode { "damaged LLVM bitcode" } else { "invalid LLVM IR" };
        invalid(location, kind, message)
    })?;
    module.verify().map_err(|error| invalid(file.clone(), "invalid LLVM IR", &error.0))?;
    Ok(module)
}

/// Takes apart `input:LINE:COLUMN: error: MESSAGE`, whose position is optional.
fn split_position<'a>(text: &'a str, file: &Location) -> (Location, &'a str) {
    let Some((place, message)) = text.split_once(": error: ") else { return (file.clone(), text) };
    let mut numbers = place.split(':').skip(1).map(|number| number.parse().unwrap_or(0));
    let (line, column) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    (Location { line, column, ..file.clone() }, message)
}

fn invalid(location: Location, kind: &str, text: &str) -> CompileError {
    let (headline, detail) = text.split_once('\n').unwrap_or((text, ""));
    let mut error = CompileError::invalid(Some(location), format!("{kind}: {headline}"));
    // The excerpt of a file that is not text at all would only garble a terminal.
    let is_text = !detail.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    if is_text {
        error.diagnostics[0].detail = detail.lines().take(20).collect::<Vec<_>>().join("\n");
    }
    error
}
