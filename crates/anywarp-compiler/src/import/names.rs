//! Symbols and instructions as their source has them, for signatures and messages.

use anywarp_core::Location;
use anywarp_core::portable::{HEADER_DIRECTORY, is_library_file};
use anywarp_llvm::{SourceLine, Value};
use cpp_demangle::{DemangleOptions, Symbol};

/// The qualified name, without parameters. A name that is not mangled is returned as it is.
pub(crate) fn source_name(global: Value<'_>) -> String {
    let name = demangle(global, DemangleOptions::new().no_params().no_return_type());
    // Numba's tags are long, and say only how the function was compiled.
    name.split_once("[abi:").filter(|_| name.ends_with(']')).map_or(&*name, |it| it.0).into()
}

/// The qualified name with a C++ function's parameters.
pub(crate) fn full_name(global: Value<'_>) -> String {
    demangle(global, DemangleOptions::new())
}

fn demangle(global: Value<'_>, options: DemangleOptions) -> String {
    let symbol = global.name();
    if symbol.starts_with("_R") {
        return format!("{:#}", rustc_demangle::demangle(&symbol));
    }
    // Without the prefix, a name such as `f` would be read as a type.
    let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol.as_str()).ok()).flatten();
    parsed.and_then(|parsed| parsed.demangle(&options).ok()).unwrap_or_else(|| symbol.clone())
}

/// The C name of a math built-in, or the name of a function that our headers define.
pub(crate) fn of_our_function(function: Value<'_>) -> Option<String> {
    if let Some(math) = function.name().strip_prefix("anywarp.math.") {
        let (stem, width) = math.rsplit_once('.')?;
        return Some(format!("{stem}{}", if width == "f32" { "f" } else { "" }));
    }
    let line = function.definition_line().filter(|_| !function.is_declaration())?;
    line.file.starts_with(HEADER_DIRECTORY).then(|| source_name(function))
}

fn in_user_source(SourceLine { file, line, column }: SourceLine) -> Option<Location> {
    (line > 0 && !is_library_file(&file)).then_some(Location { file, line, column })
}

/// The innermost line of the user's source that an instruction comes from.
pub(crate) fn location(instruction: Value<'_>) -> Option<Location> {
    instruction.source_lines().into_iter().find_map(in_user_source)
}

pub(crate) fn definition(function: Value<'_>) -> Option<Location> {
    function.definition_line().and_then(in_user_source)
}

/// Some line of the user's source that uses a function or variable. Line tables do not say where
/// variables and declarations are.
pub(crate) fn some_use(global: Value<'_>) -> Option<Location> {
    let users = global.users().into_iter().flat_map(|user| match user.constant_opcode() {
        Some(_) => user.users(),
        None => vec![user],
    });
    let places = users.filter(|user| user.is_instruction()).filter_map(location);
    places.min_by_key(|place| (place.line, place.column))
}
