//! The `#[kernel]` attribute; use it through `anywarp-device`.
//!
//! anywarp builds this file with rustc alone, for kernels in single files, so it has no dependencies.

use proc_macro::{Delimiter, Group, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};

type Problem = (Span, &'static str);

/// Makes a function a kernel, which every thread of a launch runs.
///
/// The kernel has the function's name. Its parameters may be numbers, `bool`, arrays, `#[repr(C)]`
/// structs, raw pointers, `&[T]`, `Output<T>` and `SharedSlice<T>`.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let added = match options.into_iter().next() {
        Some(option) => Err((option.span(), "`#[kernel]` takes no options")),
        None => entry(function.clone()),
    };
    let added = added.unwrap_or_else(|(span, message)| {
        invoke(["core", "compile_error"], vec![Literal::string(message).into()], span)
    });
    function.into_iter().chain(added).collect()
}

/// This file's text.
#[doc(hidden)]
#[proc_macro]
pub fn source(_: TokenStream) -> TokenStream {
    TokenTree::from(Literal::string(include_str!("lib.rs"))).into()
}

/// `entry!("NAME(PARAMETER,...)", NAME, argument0: TYPE, ...)`
fn entry(function: TokenStream) -> Result<TokenStream, Problem> {
    let mut tokens = function.into_iter().skip_while(|token| !is_word(token, "fn")).skip(1);
    let Some(TokenTree::Ident(name)) = tokens.next() else {
        return Err((Span::call_site(), "only a function can be a kernel"));
    };
    let Some(TokenTree::Group(list)) = tokens.next() else {
        return Err((name.span(), "a kernel cannot be generic; call this from one that is not"));
    };
    if let Some(arrow) = tokens.next().filter(|token| is_mark(token, '-')) {
        return Err((arrow.span(), "a kernel returns nothing; write its results to an `Output`"));
    }
    let (mut names, mut typed) = (Vec::new(), Vec::new());
    for (index, parameter) in split_at_commas(list.stream()).into_iter().enumerate() {
        let colon =
            pattern_length(&parameter).ok_or((list.span(), "a kernel cannot take `self`"))?;
        let is_condition = |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.stream().into_iter().next().is_some_and(|it| is_word(&it, "cfg")));
        if let Some(condition) = parameter[..colon].iter().find(|token| is_condition(token)) {
            return Err((condition.span(), "put `#[cfg]` on the whole kernel, not on a parameter"));
        }
        names.push(match parameter[..colon].last() {
            Some(TokenTree::Ident(name)) => plain(name),
            _ => String::new(),
        });
        let argument = Ident::new(&format!("argument{index}"), Span::mixed_site());
        typed.extend([mark(',', Spacing::Alone), argument.into()]);
        typed.extend_from_slice(&parameter[colon..]);
    }
    let declaration = Literal::string(&format!("{}({})", plain(&name), names.join(",")));
    let head = vec![declaration.into(), mark(',', Spacing::Alone), name.clone().into()];
    Ok(invoke(["anywarp_device", "entry"], [head, typed].concat(), name.span()))
}

/// Angle brackets are not groups, so they are counted.
fn split_at_commas(list: TokenStream) -> Vec<Vec<TokenTree>> {
    let (mut parts, mut part, mut depth) = (Vec::new(), Vec::new(), 0);
    for token in list {
        let is_arrow = part.last().is_some_and(|before| is_mark(before, '-'));
        depth += i32::from(is_mark(&token, '<')) - i32::from(is_mark(&token, '>') && !is_arrow);
        match depth == 0 && is_mark(&token, ',') {
            true => parts.push(std::mem::take(&mut part)),
            false => part.push(token),
        }
    }
    parts.extend((!part.is_empty()).then_some(part));
    parts
}

/// The position of the first colon that is not half of a `::`.
fn pattern_length(parameter: &[TokenTree]) -> Option<usize> {
    let starts_path = |at: usize| {
        matches!(&parameter[at..], [TokenTree::Punct(first), second, ..]
            if *first == ':' && first.spacing() == Spacing::Joint && is_mark(second, ':'))
    };
    (1..parameter.len())
        .find(|&at| is_mark(&parameter[at], ':') && !starts_path(at) && !starts_path(at - 1))
}

fn invoke(path: [&str; 2], arguments: Vec<TokenTree>, span: Span) -> TokenStream {
    let segment = |name| {
        [mark(':', Spacing::Joint), mark(':', Spacing::Alone), Ident::new(name, span).into()]
    };
    let arguments = Group::new(Delimiter::Brace, arguments.into_iter().collect());
    let place = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    let call = [mark('!', Spacing::Alone), arguments.into()];
    path.into_iter().flat_map(segment).chain(call).map(place).collect()
}

fn plain(name: &Ident) -> String {
    name.to_string().trim_start_matches("r#").into()
}

fn mark(character: char, spacing: Spacing) -> TokenTree {
    Punct::new(character, spacing).into()
}

fn is_mark(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if *mark == character)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name.to_string() == word)
}
