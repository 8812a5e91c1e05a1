//! Renumbering address spaces.
//!
//! LLVM cannot change a type in place, and a space may be named anywhere that a type is. So the
//! module is printed, rewritten token by token and read again. The printed form is regular: it has
//! no line breaks or quotes inside strings, and spells each space `addrspace(N)`.

use anywarp_core::CompileError;
use anywarp_llvm::Module;

use super::declarations;

/// Each space of a dialect, with its number in portable IR.
pub(crate) type SpaceMap = &'static [(u32, u32)];

fn mapped(spaces: SpaceMap, space: u32) -> Option<u32> {
    spaces.iter().find(|(from, _)| *from == space).map(|(_, to)| *to)
}

pub(crate) fn remap(module: Module<'_>, spaces: SpaceMap) -> Result<Module<'_>, CompileError> {
    let text = module.to_text();
    let rewritten = rewrite(&text, spaces)?;
    let module = if rewritten == text {
        module
    } else {
        let parsed = Module::parse(module.context(), rewritten.as_bytes(), "IR");
        parsed.and_then(|parsed| parsed.verify().map(|()| parsed)).map_err(|error| {
            let message = "the module depends on address spaces that portable IR does not have";
            let mut refusal = CompileError::unsupported(None, message);
            refusal.diagnostics[0].detail = error.to_string();
            refusal
        })?
    };
    remangle_builtins(&module, spaces);
    Ok(module)
}

/// Words (with any sigil), strings, comments and single other characters.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_.$-%@!#".contains(c);
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = match first {
            '"' => text[1..].find('"').map(|end| end + 2),
            ';' => text.find('\n'),
            _ if in_word(first) => text.find(|c| !in_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        text = rest;
        Some(token)
    })
}

fn rewrite(text: &str, spaces: SpaceMap) -> Result<String, CompileError> {
    let mut output = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if !line.contains("addrspace") {
            output += line;
            continue;
        }
        let mut tokens: Vec<&str> = tokens(line).collect();
        for at in 0..tokens.len() {
            if let ["addrspace", "(", number, ..] = tokens[at..] {
                let space = number.parse().ok().and_then(|space| mapped(spaces, space));
                let name = space.and_then(|space| ["0", "1", "2", "3", "4"].get(space as usize));
                tokens[at + 2] = name.ok_or_else(|| {
                    let message = format!("address space {number} is not supported");
                    CompileError::unsupported(None, message)
                })?;
            }
        }
        for at in 0..tokens.len() {
            // A cast within one space is invalid, whereas a `bitcast` to the same type is not.
            if tokens[at] == "addrspacecast" && is_within_one_space(&tokens[at + 1..]) {
                tokens[at] = "bitcast";
            }
        }
        output.extend(tokens);
    }
    Ok(output)
}

/// `cast` follows the keyword: `TYPE VALUE to TYPE`, in parentheses if it is a constant.
fn is_within_one_space(cast: &[&str]) -> bool {
    fn first_space<'a>(tokens: &[&'a str]) -> Option<&'a str> {
        match tokens[tokens.iter().position(|token| *token == "ptr")?..] {
            [_, " ", "addrspace", "(", number, ..] => Some(number),
            _ => Some("0"),
        }
    }
    let mut depth = if cast.get(1) == Some(&"(") { -1 } else { 0 };
    let own_to = cast.iter().position(|&token| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        token == "to" && depth == 0
    });
    own_to.is_some_and(|to| first_space(cast) == first_space(&cast[to..]))
}

/// The name of an OpenCL built-in holds its pointers' spaces, as `U3AS<N>`, and omits space 0.
fn remangle_builtins(module: &Module<'_>, spaces: SpaceMap) {
    let renames = declarations(module).filter_map(|function| {
        let old = function.name();
        let mut parts = old.strip_prefix("_Z")?.split("PU3AS");
        let mut new = format!("_Z{}", parts.next()?);
        for part in parts {
            let (digit, rest) = part.split_at_checked(1)?;
            new += &match mapped(spaces, digit.parse().ok()?)? {
                0 => format!("P{rest}"),
                space => format!("PU3AS{space}{rest}"),
            };
        }
        (new != old).then_some((function, new))
    });
    let renames: Vec<_> = renames.collect();
    // One function's new name may be another's old one.
    renames.iter().for_each(|(function, _)| function.set_name(""));
    for (function, name) in renames {
        match module.function(&name) {
            Some(twin) => function.replace_with(twin),
            None => function.set_name(&name),
        }
    }
}
