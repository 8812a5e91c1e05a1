//! The declarations at the top level of PTX. Its instructions are left to the driver.

use std::iter::Peekable;

use anywarp_core::{Parameter, Scalar, Signature, Type};

use super::{Contents, Reading, any_pointer, signature};

/// Without a byte-order mark, or the NULs that end a C string.
pub(super) fn text(code: &[u8]) -> &[u8] {
    let code = code.strip_prefix(b"\xef\xbb\xbf").unwrap_or(code);
    &code[..code.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

pub(super) fn read(code: &[u8]) -> Reading<Contents> {
    let source = String::from_utf8_lossy(code);
    let mut parser = Parser(Tokens(&source).peekable());
    if code.contains(&0) || !parser.eat(".version") {
        return Err("it is not PTX, a cubin, a fatbin or a code object".into());
    }
    let (mut contents, mut has_wide_addresses) = (Contents::default(), false);
    while let Some(token) = parser.0.next() {
        match token {
            ".target" => contents.targets.push(parser.next()?.into()),
            ".address_size" => has_wide_addresses = parser.number()? == 64,
            ".extern" | ".func" => parser.skip_item()?,
            ".entry" => parser.entry()?.into_iter().for_each(|kernel| contents.add_kernel(kernel)),
            ".global" | ".const" => parser.variables(&mut contents)?,
            "{" => _ = parser.skip_braces()?,
            _ => {}
        }
    }
    if has_wide_addresses { Ok(contents) } else { Err("its `.address_size` is not 64".into()) }
}

/// Words, which may start with a dot, strings and single marks.
struct Tokens<'a>(&'a str);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let is_in_word = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '$' | '%');
        loop {
            let rest = self.0.trim_start();
            let past = |start: usize, end: &str| {
                rest[start..].find(end).map_or(rest.len(), |at| start + at + end.len())
            };
            let (first, mut is_comment) = (rest.chars().next()?, false);
            let length = match first {
                '/' if rest.starts_with("//") || rest.starts_with("/*") => {
                    is_comment = true;
                    past(2, if rest.starts_with("//") { "\n" } else { "*/" })
                }
                '"' => past(1, "\""),
                _ if first == '.' || is_in_word(first) => {
                    rest[1..].find(|it| !is_in_word(it)).map_or(rest.len(), |at| at + 1)
                }
                _ => first.len_utf8(),
            };
            self.0 = &rest[length..];
            if !is_comment {
                return Some(&rest[..length]);
            }
        }
    }
}

struct Parser<'a>(Peekable<Tokens<'a>>);

/// What comes between a state space and a name.
#[derive(Default)]
struct Specifier<'a> {
    /// Such as `.u32`. Empty for a texture and its kin.
    kind: &'a str,
    /// Of one element, or of one vector.
    size: u64,
    is_vector: bool,
    align: Option<u64>,
    /// The pointee's alignment, if it is marked as a pointer.
    pointer: Option<u64>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Reading<&'a str> {
        self.0.next().ok_or_else(|| "it is cut short".into())
    }

    fn eat(&mut self, token: &str) -> bool {
        self.0.next_if_eq(&token).is_some()
    }

    fn expect(&mut self, wanted: &str) -> Reading<()> {
        match self.next()? {
            token if token == wanted => Ok(()),
            token => Err(format!("it has `{token}` where PTX has `{wanted}`")),
        }
    }

    fn number(&mut self) -> Reading<u64> {
        let token = self.next()?;
        let (digits, radix) = match token.trim_end_matches('U') {
            text if text.starts_with("0x") || text.starts_with("0X") => (&text[2..], 16),
            text if text.starts_with("0b") || text.starts_with("0B") => (&text[2..], 2),
            text => (text, if text.starts_with('0') { 8 } else { 10 }),
        };
        u64::from_str_radix(digits, radix)
            .map_err(|_| format!("it has `{token}` where PTX has a number"))
    }

    /// Goes past the brace that closes one just read, and counts the items between them.
    fn skip_braces(&mut self) -> Reading<u64> {
        let (mut depth, mut items) = (1_u64, 1);
        while depth > 0 {
            match self.next()? {
                "{" => depth += 1,
                "}" => depth -= 1,
                "," if depth == 1 => items += 1,
                _ => {}
            }
        }
        Ok(items)
    }

    /// Goes past a declaration or a definition.
    fn skip_item(&mut self) -> Reading<()> {
        loop {
            match self.next()? {
                ";" => return Ok(()),
                "{" => return self.skip_braces().map(drop),
                _ => {}
            }
        }
    }

    fn specifier(&mut self) -> Reading<Specifier<'a>> {
        let (mut found, mut lanes) = (Specifier::default(), 1);
        while let Some(token) = self.0.next_if(|token| token.starts_with('.')) {
            match token {
                ".align" if found.pointer.is_some() => found.pointer = Some(self.number()?),
                ".align" => found.align = Some(self.number()?),
                ".ptr" => found.pointer = Some(1),
                ".attribute" => {
                    // Such as `(.managed)` or `(.unified(1, 2))`.
                    while self.next()? != ")" {}
                    self.eat(")");
                }
                ".v2" => lanes = 2,
                ".v4" => lanes = 4,
                ".v8" => lanes = 8,
                ".b8" | ".u8" | ".s8" => (found.kind, found.size) = (token, 1),
                ".b16" | ".u16" | ".s16" | ".f16" | ".bf16" => {
                    (found.kind, found.size) = (token, 2)
                }
                ".b32" | ".u32" | ".s32" | ".f32" | ".f16x2" | ".bf16x2" => {
                    (found.kind, found.size) = (token, 4)
                }
                ".b64" | ".u64" | ".s64" | ".f64" => (found.kind, found.size) = (token, 8),
                ".b128" => (found.kind, found.size) = (token, 16),
                _ => {}
            }
        }
        Ok(Specifier { size: found.size * lanes, is_vector: lanes > 1, ..found })
    }

    /// Reads what follows a name, with any initialiser. Gives the type's name, and the type.
    fn declarator(&mut self, specifier: &Specifier<'_>) -> Reading<(String, Type)> {
        let (mut count, mut is_open) = (None, false);
        while self.eat("[") {
            let is_empty = self.0.peek() == Some(&"]");
            let length = if is_empty { 1 } else { self.number()? };
            self.expect("]")?;
            (count, is_open) =
                (Some(length.saturating_mul(count.unwrap_or(1))), is_open || is_empty);
        }
        if self.eat("=") {
            let items = if self.eat("{") { self.skip_braces()? } else { 1 };
            count = count.map(|count| count.saturating_mul(if is_open { items } else { 1 }));
            while self.0.next_if(|&token| token != "," && token != ";").is_some() {}
        }
        let size = specifier.size.saturating_mul(count.unwrap_or(1));
        // Compilers give an `int` the type `.u32`, and a pointer or a `bool` that of an integer.
        let scalar = match specifier.kind {
            ".f32" => Some(Scalar::F32),
            ".f64" => Some(Scalar::F64),
            ".u32" | ".s32" => Some(Scalar::I32),
            _ => None,
        };
        Ok(match (count, scalar, specifier.pointer) {
            _ if count.is_some() || specifier.is_vector => {
                (super::sized(size), Type::Opaque { size })
            }
            (_, Some(scalar), _) => (specifier.kind.into(), Type::Scalar(scalar)),
            (_, _, Some(align)) if size == 8 && align.is_power_of_two() => {
                ("void *".into(), any_pointer(align))
            }
            _ => (specifier.kind.into(), Type::Opaque { size }),
        })
    }

    fn variables(&mut self, contents: &mut Contents) -> Reading<()> {
        let specifier = self.specifier()?;
        if specifier.size == 0 {
            return self.skip_item();
        }
        loop {
            let (symbol, (type_name, ty)) = (self.next()?, self.declarator(&specifier)?);
            contents.add_global(symbol, Some(type_name), ty);
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// `None` for a declaration with no body.
    fn entry(&mut self) -> Reading<Option<Signature>> {
        let (symbol, mut parameters, mut end) = (self.next()?, Vec::new(), 0_u64);
        let has_list = self.eat("(");
        while has_list && !self.eat(")") {
            self.expect(".param")?;
            let (specifier, name) = (self.specifier()?, self.next()?);
            if specifier.size == 0 {
                return Err(format!("the parameter `{name}` has a type that anywarp cannot pass"));
            }
            let (type_name, ty) = self.declarator(&specifier)?;
            let align = specifier.align.unwrap_or(specifier.size).max(1);
            let offset = end.checked_next_multiple_of(align).unwrap_or(u64::MAX);
            end = offset.saturating_add(ty.size());
            let is_numbered = name.strip_prefix(symbol).is_some_and(|it| it.starts_with("_param_"));
            let name = if is_numbered { String::new() } else { name.into() };
            parameters.push(Parameter { name, type_name, ty, offset, align });
            self.eat(",");
        }
        let mut kernel = signature(symbol, parameters);
        loop {
            match self.next()? {
                ".maxntid" => {
                    kernel.max_block_threads =
                        Some(self.block()?.into_iter().fold(1, u32::saturating_mul))
                }
                ".reqntid" => kernel.required_block = Some(self.block()?),
                ".pragma" => self.skip_item()?,
                ";" => return Ok(None),
                "{" => return self.skip_braces().map(|_| Some(kernel)),
                _ => {}
            }
        }
    }

    fn block(&mut self) -> Reading<[u32; 3]> {
        let mut block = [1; 3];
        for size in &mut block {
            *size = self.number()?.try_into().unwrap_or(u32::MAX);
            if !self.eat(",") {
                break;
            }
        }
        Ok(block)
    }
}
