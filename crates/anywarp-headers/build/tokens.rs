//! The tokens of preprocessed C++, with the lines that they come from.

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub text: &'t str,
    pub file: &'t str,
    pub line: usize,
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

/// Each punctuation mark is a token, except for `::`. A `#pragma` is the token `#`.
pub fn read(preprocessed: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut file, mut line) = (Vec::new(), "", 0);
    for text in preprocessed.lines() {
        if let Some((number, path)) = line_marker(text) {
            (file, line) = (path, number);
            continue;
        }
        let mut rest = if text.trim_start().starts_with('#') { "#" } else { text.trim_start() };
        while !rest.is_empty() {
            let (text, after) = rest.split_at(first_token_length(rest));
            tokens.push(Token { text, file, line });
            rest = after.trim_start();
        }
        line += 1;
    }
    tokens
}

fn line_marker(text: &str) -> Option<(usize, &str)> {
    let (number, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest.split_once('"')?.0))
}

pub fn first_token_length(text: &str) -> usize {
    let is_in_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let mut is_escaped = true;
            let closes = |it| {
                let was_escaped = is_escaped;
                is_escaped = !was_escaped && it == '\\';
                !was_escaped && it == quote
            };
            text.find(closes).map_or(text.len(), |at| at + 1)
        }
        Some(first) if is_in_word(first) => text.find(|it| !is_in_word(it)).unwrap_or(text.len()),
        _ if text.starts_with("::") => 2,
        first => first.map_or(0, char::len_utf8),
    }
}

/// 1 for a token that opens a bracket, and -1 for one that closes it.
pub fn nesting(text: &str) -> i32 {
    match text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}
