//! Choosing a kernel, function or global by its source name or its symbol.

use crate::{Error, ErrorKind, Result};

/// How many names a message lists.
const LISTED_NAMES: usize = 100;
/// Why a name that is in the source may not be in the program.
const TEMPLATES: &str =
    "\nnote: a template counts only once the source or a name expression instantiates it";

pub(crate) trait Named {
    const NOUN: &str;
    const UNKNOWN: ErrorKind;

    /// The source name, which others may share, and the unique symbol.
    fn names(&self) -> (&str, &str);

    /// What tells it from others of its name.
    fn describe(&self) -> String;
}

/// A symbol wins over a name, so that an `extern "C"` one among overloads can be chosen.
pub(crate) fn find<T: Named>(items: &[T], name: &str) -> Result<usize> {
    if let Some(index) = items.iter().position(|item| item.names().1 == name) {
        return Ok(index);
    }
    let noun = T::NOUN;
    let is_named = |&at: &usize| is_spelled_alike(items[at].names().0, name);
    let named: Vec<usize> = (0..items.len()).filter(is_named).collect();
    let message = match named[..] {
        [index] => return Ok(index),
        [] if items.is_empty() => {
            format!("no {noun} is named `{name}`; the source defines none{TEMPLATES}")
        }
        [] => {
            let mut names: Vec<_> = items.iter().map(|item| item.names().0).collect();
            names.sort_unstable();
            names.dedup();
            if names.len() > LISTED_NAMES {
                names.splice(LISTED_NAMES.., ["..."]);
            }
            format!("no {noun} is named `{name}`; the {noun}s are: {}{TEMPLATES}", names.join(", "))
        }
        _ => {
            let line =
                |&at: &usize| format!("\n  {}: {}", items[at].names().1, items[at].describe());
            let choices: String = named.iter().map(line).collect();
            format!("`{name}` is ambiguous, as it is overloaded; name one by its symbol:{choices}")
        }
    };
    Err(Error::new(T::UNKNOWN, message))
}

/// `f<int,2>` is `f<int, 2>`.
fn is_spelled_alike(one: &str, other: &str) -> bool {
    let is_visible = |byte: &u8| *byte != b' ';
    one == other
        || one.contains('<') && one.bytes().filter(is_visible).eq(other.bytes().filter(is_visible))
}
