//! What may be left out of a program for an error in it.
//!
//! Device code that needs what is gone must fail, and not quietly mean something else. So a body
//! becomes a refusal, a class becomes incomplete, and a name may vanish only if no other takes its place.

use std::ops::Range;

use anywarp_core::Severity;

use super::expressions;
use super::outline::{Declaration, Form, declarations, is_name};
use crate::shim::Edit;

/// Bodies that call a function of `anywarp/refused.h`.
const HOST_CODE: &str = "__anywarp_host_code ( ) ;";
const HOST_VALUE: &str = "return __anywarp_host_value ;";
const LIBRARY: &str = "__anywarp_library ( ) ;";
const LAUNCH: &str = "__anywarp_launch ( ) ;";
const TEXTURE: &str = "__anywarp_texture ( ) ;";

/// How clang's messages start when the syntax is sound and only a declaration is lacking.
const LACKS: [&str; 6] = [
    "unknown type name",
    "use of undeclared identifier",
    "no type named",
    "no template named",
    "no member named",
    "member initializer",
];

/// What may be left out, besides uses of the features that are refused by name.
#[derive(Clone, Copy)]
pub(super) struct Leave {
    pub host_code: bool,
    /// Only where it lacks a declaration.
    pub device_code: bool,
}

pub(super) struct Program<'t> {
    tokens: Vec<&'t str>,
    top: Vec<Declaration>,
    /// Those of all classes, however deep, after those of the classes around them.
    members: Vec<Declaration>,
}

impl<'t> Program<'t> {
    /// Takes the tokens of a report.
    pub fn new(text: &'t str) -> Self {
        let tokens = Vec::from_iter(text.split_terminator(' '));
        let (top, mut members) = (declarations(&tokens, 0..tokens.len()), Vec::new());
        let body = |it: &Declaration| {
            if let Form::Class(_, body) = &it.form { Some(body.clone()) } else { None }
        };
        let mut pending = Vec::from_iter(top.iter().filter_map(body));
        while let Some(class) = pending.pop() {
            let found = declarations(&tokens, class);
            pending.extend(found.iter().filter_map(body));
            members.extend(found);
        }
        Self { tokens, top, members }
    }

    pub fn has_host_code(&self) -> bool {
        self.top.iter().chain(&self.members).any(|it| self.is_host_function(it))
    }

    pub fn is_in_host_function(&self, token: usize) -> bool {
        around(&self.top, token).is_some_and(|it| self.is_host_function(it))
    }

    /// The launched templates whose arguments mean the same in any scope.
    pub fn launched(&self) -> Vec<String> {
        const PLAIN: &str = ", true false bool char short int long unsigned float double half";
        let is_plain = |it: &&&str| {
            it.starts_with(char::is_numeric) || PLAIN.split(' ').any(|word| word == **it)
        };
        let name = |end: usize| {
            let [before @ .., ">"] = &self.tokens[..end] else { return None };
            let open =
                before.len().checked_sub(before.iter().rev().take_while(is_plain).count() + 2)?;
            (before[open + 1] == "<").then(|| self.tokens[open..end].join(" "))
        };
        (0..self.tokens.len()).filter(|&at| self.tokens[at] == "<<<").filter_map(name).collect()
    }

    /// What to leave out for an error at `token`, from the least to the most.
    pub fn remedies(&self, token: usize, message: &str, leave: Leave) -> Vec<Edit> {
        // A misspelt qualifier would make device code look like the host's.
        let word = self.tokens[token];
        let is_qualifier =
            word.starts_with('_') && ["glo", "dev", "shar"].iter().any(|it| word.contains(it));
        match message.starts_with("static assertion failed") || is_qualifier {
            true => Vec::new(),
            false => self.remedies_in(&self.top, token, message, leave),
        }
    }

    fn remedies_in(
        &self,
        scope: &[Declaration],
        token: usize,
        message: &str,
        leave: Leave,
    ) -> Vec<Edit> {
        let Some(declaration @ Declaration { tokens, form, .. }) = around(scope, token) else {
            return Vec::new();
        };
        let whole = Edit::blank(tokens.clone());
        let body_as = |words: &[&'static str]| match form {
            Form::Function(body) => {
                words.iter().filter_map(|it| Edit::replace(body.clone(), body.start, it)).collect()
            }
            _ => Vec::new(),
        };
        let is_in_body = token >= declaration.head().end;
        if self.is_device_code(declaration) {
            return match self.refusal(declaration).filter(|_| is_in_body) {
                Some(refusal) => vec![refusal],
                None if !leave.device_code || !lacks_declaration(message) => Vec::new(),
                None if self.holds_expression(declaration) => Vec::new(),
                None if is_in_body => body_as(&[LIBRARY]),
                None => vec![whole],
            };
        }
        match form {
            Form::Class(definition, body) => {
                let members = declarations(&self.tokens, body.clone());
                let is_apart = |it: &&Declaration| !self.shapes_layout(it, token, message);
                if around(&members, token).filter(is_apart).is_some() {
                    self.remedies_in(&members, token, message, leave)
                } else if leave.host_code || leave.device_code {
                    // Without its definition it has no layout, and still hides a primary template.
                    vec![Edit::blank(*definition..tokens.end), whole]
                } else {
                    Vec::new()
                }
            }
            // A reference to a texture is a variable of the host.
            _ if self.tokens[tokens.clone()]
                .windows(2)
                .any(|it| matches!(it, ["texture" | "surface", "<"]))
                && *form == Form::Other =>
            {
                vec![whole]
            }
            _ if !leave.host_code => Vec::new(),
            Form::Function(_) if is_in_body || message.starts_with("no return statement") => {
                let is_constexpr = self.spells(declaration.head(), &["constexpr"]);
                let bodies =
                    body_as(if is_constexpr { &[HOST_CODE, HOST_VALUE] } else { &[HOST_CODE] });
                let is_virtual = self.is_virtual(declaration);
                bodies.into_iter().chain((!is_virtual).then_some(whole)).collect()
            }
            _ => vec![whole],
        }
    }

    /// The names whose declarations or definitions `edit` removes.
    pub fn names_lost_by(&self, edit: &Edit) -> impl Iterator<Item = &'t str> {
        let is_cut = |it: &&Declaration| it.tokens.end == edit.end && it.tokens.start <= edit.start;
        let cut =
            self.members.iter().rev().find(is_cut).or(around(&self.top, edit.start).filter(is_cut));
        cut.into_iter().flat_map(|it| &it.names).map(|&at| self.tokens[at])
    }

    /// Whether `edit` leaves out device code because of a missing header.
    pub fn needs_library(&self, edit: &Edit) -> bool {
        edit.statements.is_some_and(|(_, words)| words == LIBRARY)
            || self.removed_by(edit).is_some_and(|(it, _)| self.is_device_code(it))
    }

    /// A name that `edit` removes for an error at `token`, that another declaration also has, and
    /// that what is left for the device uses.
    pub fn uncovered_name(
        &self,
        edit: &Edit,
        token: usize,
        all: &[Edit],
    ) -> Option<(&'t str, Severity)> {
        let (removed, is_member) = self.removed_by(edit)?;
        // What is unknown before a return type may be a macro for `__device__`.
        let may_be_qualifier = removed
            .names
            .first()
            .is_some_and(|&name| token + 1 < name && is_name(self.tokens[token + 1]));
        if self.is_host_function(removed) && !may_be_qualifier {
            return None;
        }
        let is_left = |at: usize| {
            all.get(all.partition_point(|it| it.end <= at)).is_none_or(|it| at < it.start)
        };
        let rivals = || self.top.iter().chain(self.members.iter().filter(move |_| is_member));
        let is_uncovered = |name: &&str| {
            let declared = rivals().flat_map(|it| &it.names).copied();
            let declared =
                Vec::from_iter(declared.filter(|&at| self.tokens[at] == *name && is_left(at)));
            let is_use = |at: usize| {
                self.tokens[at] == *name
                    && is_left(at)
                    && !declared.contains(&at)
                    && !self.is_in_host_function(at)
            };
            !declared.is_empty() && (*name == "operator" || (0..self.tokens.len()).any(is_use))
        };
        // As a rule, a full specialisation is for a type that is missing, and that nothing can name.
        let is_harmless = self.tokens[removed.tokens.clone()].starts_with(&["template", "<", ">"])
            && removed.names.first().is_some_and(|&name| {
                self.tokens[name..token.max(name)].iter().all(|it| !["=", "{", "("].contains(it))
            });
        let severity = if is_harmless { Severity::Warning } else { Severity::Error };
        Some((removed.names.iter().map(|&at| self.tokens[at]).find(is_uncovered)?, severity))
    }

    /// The declaration that `edit` removes whole, and whether it is a member.
    fn removed_by(&self, edit: &Edit) -> Option<(&Declaration, bool)> {
        let is_it = |it: &&Declaration| it.tokens == (edit.start..edit.end);
        let at_top = around(&self.top, edit.start).filter(is_it).map(|it| (it, false));
        at_top.or_else(|| self.members.iter().find(is_it).map(|it| (it, true)))
    }

    fn has_attribute(&self, within: Range<usize>, names: &[&str]) -> bool {
        let is_one = |it: &[&str]| it[0] == "__attribute__" && names.contains(&it[3]);
        self.tokens[within].windows(4).any(is_one)
    }

    fn spells(&self, within: Range<usize>, names: &[&str]) -> bool {
        self.tokens[within].iter().any(|token| names.contains(token))
    }

    fn holds_expression(&self, declaration: &Declaration) -> bool {
        declaration.names.iter().any(|&at| self.tokens[at].starts_with(expressions::NAME))
    }

    fn is_virtual(&self, declaration: &Declaration) -> bool {
        self.spells(declaration.head(), &["virtual", "override", "final"])
    }

    fn is_device_code(&self, declaration: &Declaration) -> bool {
        let all = || declaration.tokens.clone();
        // A host function may hold a lambda for the device.
        let uses_indices = || {
            self.tokens[all()].windows(2).any(|it| matches!(it, ["threadIdx" | "blockIdx", "."]))
                && !self.has_attribute(all(), &["device"])
        };
        self.has_attribute(declaration.head(), &["device", "global", "constant", "shared"])
            || self.holds_expression(declaration)
            || matches!(declaration.form, Form::Function(_))
                && (self.has_attribute(all(), &["global"]) || uses_indices())
    }

    /// A `constexpr` function runs on the device too.
    fn is_host_function(&self, declaration: &Declaration) -> bool {
        matches!(declaration.form, Form::Function(_) | Form::Prototype)
            && !self.spells(declaration.head(), &["constexpr", "static_assert", "typedef"])
            && !self.is_device_code(declaration)
    }

    /// For a body that uses a feature which is refused by name.
    fn refusal(&self, declaration: &Declaration) -> Option<Edit> {
        let Form::Function(body) = &declaration.form else { return None };
        let feature = |at: usize| match self.tokens[at] {
            "<<<" => Some((at, LAUNCH)),
            name => is_texture_function(name).then_some((at, TEXTURE)),
        };
        let (at, words) = body.clone().find_map(feature)?;
        Edit::replace(body.clone(), at, words)
    }

    /// Whether a class might be laid out otherwise without what has this error. After a syntax
    /// error, what looks like a function may be data.
    fn shapes_layout(&self, member: &Declaration, token: usize, message: &str) -> bool {
        match &member.form {
            Form::Function(body) if body.contains(&token) => false,
            Form::Function(_) => self.is_virtual(member),
            Form::Prototype => self.is_virtual(member) || !lacks_declaration(message),
            Form::Class(_, body) => self.tokens[body.end..member.tokens.end].len() > 2,
            Form::Other => !self.spells(member.head(), &["static", "typedef", "using", "friend"]),
        }
    }
}

fn lacks_declaration(message: &str) -> bool {
    LACKS.iter().any(|start| message.starts_with(start))
}

fn is_texture_function(name: &str) -> bool {
    let rest = name.strip_prefix("tex").or(name.strip_prefix("surf"));
    rest.is_some_and(|rest| ["1D", "2D", "3D", "Cubemap"].iter().any(|it| rest.starts_with(it)))
}

fn around(scope: &[Declaration], token: usize) -> Option<&Declaration> {
    let found = scope.get(scope.partition_point(|it| it.tokens.end <= token));
    found.filter(|it| it.tokens.contains(&token))
}
