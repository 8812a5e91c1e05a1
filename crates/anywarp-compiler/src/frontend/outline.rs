//! The declarations of a C++ program, told apart by brackets alone, since it may not compile.

use std::ops::Range;

/// What takes parentheses without declaring a function.
const SPECIFIERS: [&str; 5] = ["__attribute__", "__declspec", "alignas", "decltype", "__typeof__"];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// With the tokens between its braces.
    Function(Range<usize>),
    /// A function with no body.
    Prototype,
    /// With where its bases or its body start, and the tokens between its braces.
    Class(usize, Range<usize>),
    Other,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Declaration {
    pub tokens: Range<usize>,
    pub form: Form,
    /// Where the names that it declares are. An operator's is `operator`.
    pub names: Vec<usize>,
}

impl Declaration {
    /// All that comes before its body.
    pub fn head(&self) -> Range<usize> {
        match &self.form {
            Form::Function(body) | Form::Class(_, body) => self.tokens.start..body.start,
            Form::Prototype | Form::Other => self.tokens.clone(),
        }
    }
}

/// The declarations in `within`, in order. Namespaces are looked through, and classes are not.
pub(super) fn declarations(tokens: &[&str], within: Range<usize>) -> Vec<Declaration> {
    let (tokens, mut at, mut found) = (&tokens[..within.end], within.start, Vec::new());
    while at < tokens.len() {
        at += match tokens[at..] {
            [";" | "}" | "#", ..] => 1,
            ["public" | "protected" | "private", ":", ..] => 2,
            ["extern", "\"", "{", ..] => 3,
            ["inline", "namespace", ..] | ["namespace", ..]
                if let Some(length) =
                    tokens[at..].iter().position(|it| ["{", ";"].contains(it))
                    && tokens[at + length] == "{" =>
            {
                length + 1
            }
            _ => {
                let declaration = declaration_at(tokens, at);
                let length = declaration.tokens.len();
                found.push(declaration);
                length
            }
        };
    }
    found
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

/// The position of the bracket that closes the one at `open`, or the end.
fn closing(tokens: &[&str], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += match *token {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        };
        depth == 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len(), |length| open + length)
}

/// What the outermost tokens of a declaration have shown so far.
#[derive(Default)]
struct Head {
    angles: u32,
    is_class: bool,
    has_parameters: bool,
    has_initialiser: bool,
    /// Before a class's bases, or a constructor's initialisers.
    colon: Option<usize>,
    /// The latest word that may be what is declared.
    name: Option<usize>,
}

fn declaration_at(tokens: &[&str], start: usize) -> Declaration {
    let (mut head, mut form, mut at) = (Head::default(), Form::Other, start);
    let mut names = Vec::new();
    while let Some(&token) = tokens.get(at) {
        let before = if at > start { tokens[at - 1] } else { "" };
        let is_outer = head.angles == 0 && !head.has_initialiser;
        if is_outer && !head.has_parameters && before != "operator" {
            let is_in_bases = head.colon.is_some() && form == Form::Other;
            if is_name(token) && !SPECIFIERS.contains(&token) && token != "final" && !is_in_bases {
                head.name = Some(at);
            } else if ["(", "[", "{", "=", ",", ":", ";"].contains(&token)
                && !SPECIFIERS.contains(&before)
            {
                names.extend(head.name.take());
            }
        }
        match token {
            ";" => break,
            "}" if at > start => return Declaration { tokens: start..at, form, names },
            "(" | "[" => {
                let is_pointer = matches!(tokens.get(at + 1), Some(&"*" | &"&"));
                if token == "(" && is_outer && !SPECIFIERS.contains(&before) {
                    head.has_initialiser = is_pointer && !head.has_parameters;
                    head.has_parameters |= !is_pointer;
                }
                at = closing(tokens, at);
            }
            "{" => {
                let body = at + 1..closing(tokens, at);
                let initialises_member =
                    head.colon.is_some() && ![")", "}", "..."].contains(&before);
                if is_outer && head.has_parameters && !initialises_member {
                    let tokens = start..tokens.len().min(body.end + 1);
                    return Declaration { tokens, form: Form::Function(body), names };
                }
                if tokens[start..at].contains(&"enum") {
                    names.extend(body.clone().filter(|&it| ["{", ","].contains(&tokens[it - 1])));
                }
                if is_outer && head.is_class && !head.has_parameters && form == Form::Other {
                    form = Form::Class(head.colon.unwrap_or(at), body.clone());
                }
                at = body.end;
            }
            "," if head.angles == 0 => head.has_initialiser = false,
            _ if before == "operator" || head.has_initialiser => {}
            "<" => head.angles += 1,
            ">" | ">>" | ">>>" => head.angles = head.angles.saturating_sub(token.len() as u32),
            "=" if is_outer => head.has_initialiser = true,
            ":" if is_outer => head.colon = head.colon.or(Some(at)),
            "struct" | "class" | "union" if is_outer && before != "enum" => head.is_class = true,
            _ => {}
        }
        at += 1;
    }
    if head.has_parameters && form == Form::Other {
        form = Form::Prototype;
    }
    Declaration { tokens: start..tokens.len().min(at + 1), form, names }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_declared_names_are_found() {
        for (text, expected) in [
            ("const A < b > c = d , e [ f ] ;", "c e"),
            ("template < class T > struct A < T * > final : B { } ;", "A"),
            ("constexpr A b :: c < d > ( e f ) const { }", "c"),
            ("A operator + ( A b ) ;", "operator"),
            ("using A = B ;", "A"),
            ("enum A { b = c , d } ;", "A b d"),
        ] {
            let tokens = Vec::from_iter(text.split(' '));
            let names = declarations(&tokens, 0..tokens.len()).remove(0).names.into_iter();
            assert_eq!(Vec::from_iter(names.map(|at| tokens[at])).join(" "), expected);
        }
    }

    #[test]
    fn each_form_ends_where_cpp_says() {
        let parts = [
            ("template < class T = A < int >> T f ( T x ) { { } }", "Function"),
            ("A :: A ( ) : x { 0 } , y ( 0 ) { }", "Function"),
            ("bool operator < ( A a , A b ) { }", "Function"),
            ("struct A f ( ) { }", "Function"),
            (
                "struct __attribute__ ( ( aligned ( 0 ) ) ) B : C < void ( int ) > { int x ; } b ;",
                "Class",
            ),
            ("auto f = [ ] ( int x ) { return x < 0 ; } ;", "Other"),
            ("void ( * pointer ) ( int ) ;", "Other"),
            ("enum class E { a , b } ;", "Other"),
            ("namespace n = m ;", "Other"),
            ("virtual void f ( ) = 0 ;", "Prototype"),
            ("void open ( ) { (", "Function"),
        ];
        let text = format!("namespace a {{ extern \" {{ ; {}", parts.map(|it| it.0).join(" "));
        let tokens = Vec::from_iter(text.split(' '));
        let found = declarations(&tokens, 0..tokens.len());
        assert_eq!(found.len(), parts.len());
        for (declaration, (text, form)) in found.into_iter().zip(parts) {
            assert_eq!(tokens[declaration.tokens].join(" "), text);
            assert!(format!("{:?}", declaration.form).starts_with(form), "{text}");
        }
    }
}
