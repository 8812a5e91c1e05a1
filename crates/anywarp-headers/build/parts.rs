//! Groups a header's declarations into runs of whole lines that can be left out.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::declarations::Kind;
use crate::tokens::{Token, first_token_length, is_name, nesting};

pub struct Part<'t> {
    /// Counted from 0.
    pub lines: Range<usize>,
    pub declares: BTreeSet<&'t str>,
    pub spells: BTreeSet<&'t str>,
    is_needed: bool,
    open_brackets: i32,
}

/// `declarations` may come from several configurations, and each holds only tokens of `source`.
pub fn optional<'t>(source: &str, declarations: &[(&Kind<'t>, &[Token<'t>])]) -> Vec<Part<'t>> {
    let source: Vec<_> = source.lines().map(code_of).collect();
    let mut singles: Vec<_> =
        declarations.iter().filter_map(|&(kind, tokens)| single(&source, kind, tokens)).collect();
    singles.sort_by_key(|part| part.lines.start);
    let mut parts: Vec<Part<'_>> = Vec::new();
    for next in singles {
        match parts.last_mut().filter(|last| next.lines.start < last.lines.end) {
            Some(last) => {
                last.lines.end = last.lines.end.max(next.lines.end);
                last.declares.extend(next.declares);
                last.spells.extend(next.spells);
                last.open_brackets += next.open_brackets;
                last.is_needed |= next.is_needed || last.open_brackets < 0;
            }
            None => {
                parts.push(Part { is_needed: next.is_needed || next.open_brackets < 0, ..next })
            }
        }
    }
    parts.retain(|part| !part.is_needed && part.open_brackets == 0 && stands_alone(&source, part));
    parts
}

fn single<'t>(source: &[Vec<&str>], kind: &Kind<'t>, tokens: &[Token<'t>]) -> Option<Part<'t>> {
    let mut lines = tokens.first()?.line.checked_sub(1)?..tokens.last()?.line;
    // All that a macro expands to lies on the first line of its call.
    let depth = |lines: &Range<usize>| {
        Some(source.get(lines.clone())?.iter().flatten().map(|it| nesting(it)).sum::<i32>())
    };
    let last = source.get(lines.end - 1)?;
    let is_scope = !matches!(kind, Kind::Named(_)) && last.last().is_some_and(|it| *it == "{");
    while !is_scope && depth(&lines).is_some_and(|depth| depth > 0) {
        lines.end += 1;
    }
    Some(Part {
        lines,
        declares: if let Kind::Named(name) = *kind { [name].into() } else { [].into() },
        spells: tokens.iter().map(|token| token.text).filter(|text| is_name(text)).collect(),
        is_needed: matches!(kind, Kind::Needed),
        open_brackets: if let Kind::Bracket(change) = *kind { change } else { 0 },
    })
}

/// Whether the lines hold whole declarations in every configuration, even one that was not tried.
fn stands_alone(source: &[Vec<&str>], part: &Part<'_>) -> bool {
    let is_code = |line: &Vec<&str>| line.first() != Some(&"#") && line.last() != Some(&"\\");
    let is_comment_mark = |pair: &[&str]| pair == ["/", "*"] || pair == ["*", "/"];
    let Some(lines) = source.get(part.lines.clone()) else { return false };
    let before = (0..part.lines.start)
        .rev()
        .filter(|&at| is_code(&source[at]) && (at == 0 || source[at - 1].last() != Some(&"\\")));
    let previous = before.filter_map(|at| source[at].last()).next();
    previous.is_none_or(|token| [";", "{", "}", ")"].contains(token))
        && lines.iter().all(|line| is_code(line) && !line.windows(2).any(is_comment_mark))
}

/// A line's tokens, up to any `//`.
fn code_of(mut line: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    loop {
        line = line.trim_start();
        if line.is_empty() || line.starts_with("//") {
            return tokens;
        }
        let (token, rest) = line.split_at(first_token_length(line));
        tokens.push(token);
        line = rest;
    }
}
