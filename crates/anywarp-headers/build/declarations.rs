//! Splits tokens into the declarations of namespaces, and finds the name that each one declares.
//!
//! Only plain forms are recognised. Whatever else there is counts as [`Kind::Needed`].

use crate::tokens::{Token, is_name, nesting};

/// The compiler looks these up, or acts on them, in a program that does not spell them.
const IMPLICIT: &str = "operator begin end get static_assert requires used constructor destructor \
    hipConfigureCall __hipPushCallConfiguration cudaConfigureCall __cudaPushCallConfiguration \
    cudaGetParameterBuffer cudaLaunchDevice";

/// These take parentheses, and are not what is being declared.
const SPECIFIERS: [&str; 8] = [
    "__attribute__",
    "__declspec",
    "alignas",
    "decltype",
    "__typeof__",
    "__asm__",
    "asm",
    "noexcept",
];

pub enum Kind<'t> {
    /// It has no effect on a program that does not spell this name.
    Named(&'t str),
    /// The start (1) or end (-1) of `extern "C" {`, or of our own namespace.
    Bracket(i32),
    Needed,
}

pub fn split<'a, 't>(mut tokens: &'a [Token<'t>]) -> Vec<(Kind<'t>, &'a [Token<'t>])> {
    // Whether each open namespace is another's, such as `std`, whose names the compiler may know.
    let (mut found, mut foreign) = (Vec::new(), Vec::new());
    while !tokens.is_empty() {
        let (length, outline) = outline(tokens);
        let (declaration, rest) = tokens.split_at(length);
        let kind = match outline[..] {
            ["namespace", "__anywarp", "{"] | ["extern", _, "{"] => {
                foreign.push(false);
                Kind::Bracket(1)
            }
            _ if opens_scope(&outline) => {
                foreign.push(true);
                Kind::Needed
            }
            ["}"] if foreign.pop() == Some(false) => Kind::Bracket(-1),
            ["using", .., "::", name, ";"] if outline[1] == "::" => Kind::Named(name),
            _ if foreign.contains(&true) || is_implicit(&outline, declaration) => Kind::Needed,
            _ => declared_name(&outline).map_or(Kind::Needed, Kind::Named),
        };
        found.push((kind, declaration));
        tokens = rest;
    }
    found
}

fn opens_scope(outline: &[&str]) -> bool {
    matches!(
        outline,
        ["namespace", .., "{"] | ["inline", "namespace", .., "{"] | ["extern", _, "{"]
    )
}

fn is_implicit(outline: &[&str], tokens: &[Token<'_>]) -> bool {
    let is_listed = |word: &str| IMPLICIT.split(' ').any(|it| it == word);
    let attributes = tokens.windows(4).filter(|it| it[0].text == "__attribute__");
    outline.iter().copied().chain(attributes.map(|it| it[3].text)).any(is_listed)
}

/// The length of the first declaration, and its outermost tokens without the specifiers. What is in
/// brackets is left out, and so is the closing bracket.
fn outline<'t>(tokens: &[Token<'t>]) -> (usize, Vec<&'t str>) {
    let (mut words, mut depth, mut angles) = (Vec::new(), 0, 0);
    for (length, &Token { text, .. }) in (1..).zip(tokens) {
        let is_outer = depth == 0 && angles == 0;
        match text {
            "(" if is_outer && words.pop_if(|word| SPECIFIERS.contains(word)).is_some() => {}
            _ if is_outer => words.push(text),
            _ => {}
        }
        match text {
            "<" if depth == 0 && !words.contains(&"operator") => angles += 1,
            ">" if depth == 0 && angles > 0 => angles -= 1,
            _ => depth += nesting(text),
        }
        let has = |word| words.contains(&word);
        let ends_body = || depth == 0 && has("(") && (has("operator") || !has("="));
        if (depth == 0 && text == ";")
            || (is_outer && (words == ["#"] || text == "}" || opens_scope(&words)))
            || (text == "}" && angles == 0 && ends_body())
        {
            return (length, words);
        }
    }
    (tokens.len(), words)
}

fn declared_name<'t>(outline: &[&'t str]) -> Option<&'t str> {
    let outline = outline.strip_prefix(&["template", "<"]).unwrap_or(outline);
    let has = |word| outline.contains(&word);
    let name = match *outline {
        ["struct" | "class" | "union", name, ";"]
        | ["struct" | "class" | "union", name, "{", ";"]
        | ["struct" | "class" | "union", name, ":" | "<", .., "{", ";"]
        | ["using", name, "=", ..] => name,
        _ if has(",") || has("=") || has("enum") || has("struct") => return None,
        ["typedef", .., name, ";"] if !has("{") && !has("(") => name,
        _ if has("typedef") => return None,
        _ => match outline[..outline.iter().position(|&word| word == "(")?] {
            [.., before, name] if before != "::" && before != "~" => name,
            _ => return None,
        },
    };
    // A second pair of parentheses belongs to a pointer to a function.
    (is_name(name) && !outline.windows(2).any(|pair| pair == ["(", "("])).then_some(name)
}
