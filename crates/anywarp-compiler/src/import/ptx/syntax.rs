//! The statements of PTX, as LLVM holds inline assembly: `$N` is an operand.

#[derive(Debug, PartialEq)]
pub(super) enum Statement<'t> {
    Open,
    Close,
    Label(&'t str),
    /// `.reg .TYPE a, b<4>;`, with each name spelled out.
    Registers(&'t str, Vec<String>),
    Instruction(Instruction<'t>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Instruction<'t> {
    pub guard: Option<Operand<'t>>,
    /// All of it, such as `ld.global.u32`.
    pub name: &'t str,
    pub operands: Vec<Operand<'t>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand<'t> {
    /// One of the assembly's own.
    Given(usize),
    /// A register, a label, or `_`.
    Name(&'t str),
    Integer(i128),
    Float(f64),
    /// `0f...` or `0d...`, whose payload a conversion could change.
    FloatBits(u64, u32),
    Not(Box<Self>),
    /// `a|b`
    Pair(Box<[Self; 2]>),
    Vector(Vec<Self>),
    /// The terms of a sum, of which the first is the base.
    Address(Vec<Self>),
}

/// The most registers that one piece of assembly may declare as `name<N>`.
const MOST_REGISTERS: usize = 1 << 16;

/// Removes comments, and spells operands and unique numbers in one way.
pub(super) fn normalise(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let past = |end: &str| rest[2..].split_once(end).map_or("", |(_, after)| after);
        let (spelling, after) = match rest.get(..2) {
            Some("//") => (" ", past("\n")),
            Some("/*") => (" ", past("*/")),
            Some("$$") => ("__", &rest[2..]),
            Some("${") => match rest[2..].split([':', '}']).next().unwrap_or_default() {
                "" => ("0", past("}")),
                number => (&*format!("${number}"), past("}")),
            },
            _ => rest.split_at(next.len_utf8()),
        };
        plain += spelling;
        rest = after;
    }
    plain
}

/// Gives each statement with its text. The error is the text of one that could not be read.
pub(super) fn parse(mut text: &str) -> Result<Vec<(Statement<'_>, &str)>, &str> {
    let (mut statements, mut registers_left) = (Vec::new(), MOST_REGISTERS);
    loop {
        text = text.trim_start_matches(|it: char| it.is_whitespace() || it == ';');
        let (word, after) = split_word(text);
        let (statement, rest) = match text.chars().next() {
            None => return Ok(statements),
            Some('{') => (Statement::Open, &text[1..]),
            Some('}') => (Statement::Close, &text[1..]),
            _ if after.trim_start().starts_with(':') && !after.starts_with("::") => {
                (Statement::Label(word), &after.trim_start()[1..])
            }
            _ => {
                let (line, rest) = text.split_once(';').unwrap_or((text, ""));
                if word == ".pragma" {
                    text = rest;
                    continue;
                }
                (statement(line, &mut registers_left).ok_or(line)?, rest)
            }
        };
        statements.push((statement, text[..text.len() - rest.len()].trim_end_matches(';')));
        text = rest;
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let is_inside = |it: char| it.is_ascii_alphanumeric() || "_%$.".contains(it);
    text.split_at(text.find(|it| !is_inside(it)).unwrap_or(text.len()))
}

fn statement<'t>(line: &'t str, registers_left: &mut usize) -> Option<Statement<'t>> {
    if let Some(rest) = line.strip_prefix(".reg") {
        let (ty, names) = split_word(rest.trim_start().strip_prefix('.')?);
        let spelled_out = |name: &str| match name.trim().strip_suffix('>') {
            Some(range) => {
                let (stem, count) = range.split_once('<')?;
                let count = count.trim().parse().ok()?;
                *registers_left = registers_left.checked_sub(count)?;
                Some((0..count).map(|index: usize| format!("{}{index}", stem.trim())).collect())
            }
            None => Some(vec![name.trim().to_owned()]),
        };
        let names: Vec<Vec<_>> = names.split(',').map(spelled_out).collect::<Option<_>>()?;
        return Some(Statement::Registers(ty, names.concat()));
    }
    let (guard, line) = match line.strip_prefix('@') {
        Some(rest) => {
            let (guard, rest) = rest.trim_start().split_once(char::is_whitespace)?;
            (Some(operand(guard)?), rest.trim_start())
        }
        None => (None, line),
    };
    let end = line.find(|it: char| !it.is_ascii_alphanumeric() && !"._:".contains(it));
    let (name, operands) = line.split_at(end.unwrap_or(line.len()));
    let operands = if operands.trim().is_empty() { Vec::new() } else { list(operands)? };
    Some(Statement::Instruction(Instruction { guard, name, operands }))
}

fn list(text: &str) -> Option<Vec<Operand<'_>>> {
    let mut depth = 0;
    let is_separator = |it| {
        depth += i32::from("{[".contains(it)) - i32::from("}]".contains(it));
        it == ',' && depth == 0
    };
    text.split(is_separator).map(operand).collect()
}

fn operand(text: &str) -> Option<Operand<'_>> {
    let text = text.trim();
    let within = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    if let Some(inner) = within('{', '}').filter(|inner| !inner.contains('{')) {
        return Some(Operand::Vector(list(inner)?));
    }
    if let Some(inner) = within('[', ']').filter(|inner| !inner.contains('[')) {
        let (added, taken) = match inner.rsplit_once('-') {
            Some((before, number)) => (before.trim_end(), Some(integer(number.trim())?)),
            None => (inner, None),
        };
        let terms = added.trim_end_matches('+').split('+').map(simple_operand);
        let terms = terms.chain(taken.map(|number| Some(Operand::Integer(-number))));
        return Some(Operand::Address(terms.collect::<Option<_>>()?));
    }
    match text.split_once('|') {
        Some((a, b)) => Some(Operand::Pair([simple_operand(a)?, simple_operand(b)?].into())),
        None => match text.strip_prefix('!') {
            Some(rest) => Some(Operand::Not(simple_operand(rest)?.into())),
            None => simple_operand(text),
        },
    }
}

fn simple_operand(text: &str) -> Option<Operand<'_>> {
    let text = text.trim();
    let bits = |prefixes: [&str; 2], width: u32| {
        let digits = prefixes.into_iter().find_map(|prefix| text.strip_prefix(prefix))?;
        let bits = u64::from_str_radix(digits, 16).ok()?;
        (digits.len() == width as usize / 4).then_some(Operand::FloatBits(bits, width))
    };
    if let Some(number) = text.strip_prefix('$').and_then(|number| number.parse().ok()) {
        return Some(Operand::Given(number));
    }
    if !text.trim_start_matches(['-', '.']).starts_with(|it: char| it.is_ascii_digit()) {
        return (!text.is_empty() && split_word(text).1.is_empty()).then_some(Operand::Name(text));
    }
    let whole = || match text.strip_prefix('-') {
        Some(rest) => integer(rest).map(|number| -number),
        None => integer(text),
    };
    (bits(["0f", "0F"], 32).or(bits(["0d", "0D"], 64)))
        .or_else(|| whole().map(Operand::Integer))
        .or_else(|| text.parse().ok().map(Operand::Float))
}

fn integer(text: &str) -> Option<i128> {
    let text = text.strip_suffix('U').unwrap_or(text);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok().map(i128::from)
}
