//! The forms that an `ARG` can take, before any type is known.
//!
//! An argument is bytes, because the path in it may be.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use anywarp::Scalar;

use super::array::real_element;
use crate::npy::Dtype;
use crate::report::usage;

#[derive(Debug, PartialEq)]
pub enum Form<'a> {
    Literal(String),
    /// `float32:2.5`, for a parameter of which only the size is known.
    Typed(Scalar, String),
    Braces(Vec<&'a [u8]>),
    Null,
    Local(usize),
    Array(ArrayForm<'a>),
}

#[derive(Debug, PartialEq)]
pub enum ArrayForm<'a> {
    In(&'a Path),
    InOut(&'a Path),
    Out { path: &'a Path, dtype: String, count: usize },
    Inline { dtype: Option<String>, contents: Contents<'a> },
}

#[derive(Debug, PartialEq)]
pub enum Contents<'a> {
    Zeros(usize),
    Iota(usize),
    List(Vec<&'a [u8]>),
}

impl Contents<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Zeros(count) | Self::Iota(count) => *count,
            Self::List(items) => items.len(),
        }
    }
}

impl<'a> Form<'a> {
    pub fn parse(argument: &'a [u8]) -> Result<Self> {
        let trimmed = argument.trim_ascii();
        let inline = |dtype: Option<&[u8]>, contents| {
            Self::Array(ArrayForm::Inline { dtype: dtype.map(text), contents })
        };
        if trimmed.starts_with(b"{") {
            return Ok(Self::Braces(items(trimmed, b'}')?));
        }
        if trimmed.starts_with(b"[") {
            return Ok(inline(None, Contents::List(items(trimmed, b']')?)));
        }
        let Some(colon) = argument.iter().position(|&byte| byte == b':') else {
            return Ok(if trimmed == b"null" { Self::Null } else { Self::Literal(text(trimmed)) });
        };
        Ok(match (&argument[..colon], &argument[colon + 1..]) {
            (b"in", rest) => Self::Array(ArrayForm::In(path(rest)?)),
            (b"inout", rest) => Self::Array(ArrayForm::InOut(path(rest)?)),
            (b"out", rest) => {
                let (rest, number) = split_last_field(rest);
                let (Some(name), dtype) = split_last_field(rest.unwrap_or_default()) else {
                    return Err(usage("an output is out:PATH:DTYPE:COUNT, like out:z.npy:int32:8"));
                };
                let (path, count) = (path(name)?, count(number)?);
                Self::Array(ArrayForm::Out { path, dtype: text(dtype), count })
            }
            (b"local", rest) => Self::Local(count(rest)?),
            (kind @ (b"zeros" | b"iota"), rest) => {
                let (dtype, number) = split_last_field(rest);
                let contents = if kind == b"zeros" { Contents::Zeros } else { Contents::Iota };
                inline(dtype, contents(count(number)?))
            }
            (dtype, list @ [b'[', ..]) => inline(Some(dtype), Contents::List(items(list, b']')?)),
            (kind, literal) => {
                let kind = text(kind);
                let Ok((dtype, _)) = Dtype::named(kind.trim()) else {
                    return Err(usage(format_args!(
                        "`{kind}:` is none of in:, inout:, out:, local:, zeros:, iota: and a dtype"
                    )));
                };
                Self::Typed(real_element(&dtype)?, text(literal.trim_ascii()))
            }
        })
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn path(bytes: &[u8]) -> Result<&Path> {
    if bytes.is_empty() {
        return Err(usage("the path is missing"));
    }
    Ok(Path::new(OsStr::from_bytes(bytes)))
}

fn count(digits: &[u8]) -> Result<usize> {
    let digits = text(digits);
    digits.trim().parse().map_err(|_| usage(format_args!("`{digits}` is not a count")))
}

/// Splits at the last colon, so that a path before it may hold more of them.
fn split_last_field(bytes: &[u8]) -> (Option<&[u8]>, &[u8]) {
    match bytes.iter().rposition(|&byte| byte == b':') {
        Some(colon) => (Some(&bytes[..colon]), &bytes[colon + 1..]),
        None => (None, bytes),
    }
}

/// The items of a bracketed list, split at the commas that are in no inner list.
fn items(list: &[u8], closing: u8) -> Result<Vec<&[u8]>> {
    let unbalanced = || usage("its brackets do not match");
    let inside = list[1..].strip_suffix(&[closing]).ok_or_else(unbalanced)?;
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, byte) in inside.iter().enumerate() {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.checked_sub(1).ok_or_else(unbalanced)?,
            b',' if depth == 0 => {
                items.push(inside[start..at].trim_ascii());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.extend(Some(inside[start..].trim_ascii()).filter(|last| !last.is_empty()));
    if depth == 0 { Ok(items) } else { Err(unbalanced()) }
}
