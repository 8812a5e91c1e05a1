//! Leaves out of the headers what a program does not name; see docs/architecture.md.

use std::ops::Range;

/// Whole lines of a header, whose declarations do nothing unless their names are spelled.
struct Part {
    header: &'static str,
    /// Counted from 0.
    lines: Range<usize>,
    /// The parts that declare the names which this one spells.
    needs: &'static [u16],
}

// `PARTS`, in the order of their lines, and `NAMES`, sorted, each with the parts that declare it.
include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// Which of the optional parts to keep.
pub struct Selection(Vec<bool>);

impl Selection {
    /// All that a program which spells only `names` can reach.
    pub fn reachable_from<'n>(names: impl IntoIterator<Item = &'n [u8]>) -> Self {
        let mut is_kept = vec![false; PARTS.len()];
        let mut pending: Vec<u16> = names.into_iter().flat_map(declarers).collect();
        while let Some(part) = pending.pop().map(usize::from) {
            if !std::mem::replace(&mut is_kept[part], true) {
                pending.extend(PARTS[part].needs);
            }
        }
        Self(is_kept)
    }

    /// The text of `header`, in which the other parts are blank lines.
    pub fn apply(&self, header: &str, text: &[u8]) -> Vec<u8> {
        let left_out =
            PARTS.iter().zip(&self.0).filter(|(part, kept)| !**kept && part.header == header);
        let mut left_out = left_out.flat_map(|(part, _)| part.lines.clone()).peekable();
        if left_out.peek().is_none() {
            return text.to_vec();
        }
        let mut kept = Vec::with_capacity(text.len() + 1);
        for (number, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
            kept.extend(if left_out.next_if_eq(&number).is_some() { b"\n" } else { line });
        }
        kept
    }
}

fn declarers(name: &[u8]) -> impl Iterator<Item = u16> + use<> {
    let found = NAMES.binary_search_by_key(&name, |(name, _)| name.as_bytes());
    found.into_iter().flat_map(|at| NAMES[at].1).copied()
}
