//! Attributes: those that LLVM 14 has are kept, newer hints are left out, and the rest are refused.

use std::sync::LazyLock;

use anywarp_llvm::{Attribute, AttributePlace, Value};
use rustc_hash::FxHashMap;

use super::codes::{attribute, block};
use super::stream::{Record, Stream, characters};
use crate::{Error, refuse};

const NO_CAPTURE: u64 = 11;
const READ_NONE: u64 = 20;
const READ_ONLY: u64 = 21;
const ARGUMENT_MEMORY_ONLY: u64 = 45;
const WRITE_ONLY: u64 = 52;

/// Attributes without a value, and their codes.
#[rustfmt::skip]
const FLAGS: &[(&str, u64)] = &[
    ("alwaysinline", 2), ("inlinehint", 4), ("minsize", 6), ("noalias", 9), ("nobuiltin", 10),
    ("noduplicate", 12), ("noinline", 14), ("noreturn", 17), ("nounwind", 18), ("optsize", 19),
    ("readnone", READ_NONE), ("readonly", READ_ONLY), ("returned", 22), ("signext", 24),
    ("zeroext", 34), ("cold", 36), ("optnone", 37), ("nonnull", 39), ("convergent", 43),
    ("norecurse", 48), ("writeonly", WRITE_ONLY), ("speculatable", 53), ("immarg", 60),
    ("willreturn", 61), ("nofree", 62), ("nosync", 63), ("nomerge", 66),
    ("null_pointer_is_valid", 67), ("noundef", 68), ("mustprogress", 70),
];
const NUMBERS: &[(&str, u64)] =
    &[("align", 1), ("dereferenceable", 41), ("dereferenceable_or_null", 42)];
/// Promises to the optimiser, without which code means the same.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "allocalign", "allockind", "allocptr", "allocsize", "builtin", "dead_on_return",
    "dead_on_unwind", "hot", "initializes", "nocallback", "nocreateundeforpoison",
    "nodivergencesource", "nofpclass", "range", "uwtable", "writable",
];

#[derive(Clone, Copy)]
enum Treatment {
    Flag(u64),
    Number(u64),
    Hint,
    Memory,
    Captures,
}

static TREATMENTS: LazyLock<FxHashMap<u32, Treatment>> = LazyLock::new(|| {
    let flags = FLAGS.iter().map(|&(name, code)| (name, Treatment::Flag(code)));
    let numbers = NUMBERS.iter().map(|&(name, code)| (name, Treatment::Number(code)));
    let hints = HINTS.iter().map(|&name| (name, Treatment::Hint));
    let renamed = [("memory", Treatment::Memory), ("captures", Treatment::Captures)];
    let all = flags.chain(numbers).chain(hints).chain(renamed);
    all.map(|(name, treatment)| (Attribute::kind_named(name), treatment)).collect()
});

/// A group is the attributes of one place, and a list is the groups of a function or call. Both
/// are numbered from 1.
#[derive(Default)]
pub(super) struct Attributes {
    groups: Vec<Record>,
    group_ids: FxHashMap<Vec<u64>, u64>,
    lists: Vec<Record>,
    list_ids: FxHashMap<Vec<u64>, u64>,
}

impl Attributes {
    /// The list of a function or call, or 0 if it has no attributes.
    pub fn list(&mut self, owner: Value<'_>, parameters: usize) -> Result<u64, Error> {
        let places = [(AttributePlace::Function, u32::MAX), (AttributePlace::Return, 0)];
        let parameters = (0..parameters as u32).map(|at| (AttributePlace::Parameter(at), at + 1));
        let mut groups = Vec::new();
        for (place, index) in places.into_iter().chain(parameters) {
            let mut group = vec![index.into()];
            for attribute in owner.attributes(place) {
                if encode(attribute, &mut group).is_none() {
                    let owner = owner.to_string();
                    let heading = owner.lines().find(|line| !line.starts_with(';')).unwrap_or("");
                    return refuse(format!("one of the attributes of `{heading}`"));
                }
            }
            if group.len() > 1 {
                groups.push(*self.group_ids.entry(group).or_insert_with_key(|group| {
                    let id = self.groups.len() as u64 + 1;
                    self.groups.push((attribute::GROUP, [&[id], &group[..]].concat()));
                    id
                }));
            }
        }
        if groups.is_empty() {
            return Ok(0);
        }
        Ok(*self.list_ids.entry(groups).or_insert_with_key(|groups| {
            self.lists.push((attribute::LIST, groups.clone()));
            self.lists.len() as u64
        }))
    }

    pub fn write(&self, stream: &mut Stream) {
        stream.records(block::ATTRIBUTE_GROUPS, &self.groups);
        stream.records(block::ATTRIBUTE_LISTS, &self.lists);
    }
}

/// Adds an attribute to a group; `None` if it has no form there.
fn encode(attribute: Attribute<'_>, group: &mut Vec<u64>) -> Option<()> {
    const FLAG: u64 = 0;
    const NUMBER: u64 = 1;
    const KEY: u64 = 3;
    const KEY_AND_VALUE: u64 = 4;
    if let Some((key, value)) = attribute.as_string() {
        if key.contains('\0') || value.contains('\0') {
            return None;
        }
        let (form, text) = match value.is_empty() {
            true => (KEY, format!("{key}\0")),
            false => (KEY_AND_VALUE, format!("{key}\0{value}\0")),
        };
        group.push(form);
        group.extend(characters(text));
        return Some(());
    }
    match *TREATMENTS.get(&attribute.kind_number())? {
        Treatment::Flag(code) => group.extend([FLAG, code]),
        Treatment::Number(code) => group.extend([NUMBER, code, attribute.number()]),
        Treatment::Captures if attribute.number() == 0 => group.extend([FLAG, NO_CAPTURE]),
        Treatment::Hint | Treatment::Captures => {}
        Treatment::Memory => {
            group.extend(memory_flags(attribute.number()).flat_map(|it| [FLAG, it]))
        }
    }
    Some(())
}

/// The older attributes that `memory(...)` implies. It has a read bit and a write bit for each
/// kind of location, and the arguments' memory comes first.
fn memory_flags(effects: u64) -> impl Iterator<Item = u64> {
    const READS: u64 = 0x5555_5555_5555_5555;
    let access = match (effects & READS != 0, effects & !READS != 0) {
        (false, false) => Some(READ_NONE),
        (true, false) => Some(READ_ONLY),
        (false, true) => Some(WRITE_ONLY),
        (true, true) => None,
    };
    access.into_iter().chain((1..=3).contains(&effects).then_some(ARGUMENT_MEMORY_ONLY))
}
