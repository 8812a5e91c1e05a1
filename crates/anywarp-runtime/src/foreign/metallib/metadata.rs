//! The named metadata of a module of bitcode. `None` means that the module is malformed.

use std::collections::HashMap;

use super::bitstream::{Abbreviation, Bits, Block, Item};

const INFORMATION_BLOCK: u64 = 0;
const MODULE_BLOCK: u64 = 8;
const CONSTANTS_BLOCK: u64 = 11;
const METADATA_BLOCK: u64 = 15;

#[derive(Debug, PartialEq)]
pub(super) enum Node<'a> {
    Text(&'a str),
    Number(u64),
    /// The numbers of its members. A missing member has one that no node has.
    Tuple(Vec<u64>),
    Other,
}

#[derive(Default)]
pub(super) struct Metadata<'a> {
    nodes: Vec<Node<'a>>,
    lists: Vec<(Vec<u64>, Node<'a>)>,
}

impl<'a> Metadata<'a> {
    /// Reads no further than the module's first block of metadata, which is before its code.
    pub fn read(module: &'a [u8]) -> Option<Self> {
        const SYMBOLS: [u64; 5] = [7, 8, 9, 14, 15];
        let mut stream = Block::outermost(unwrapped(module)?.strip_prefix(b"BC\xc0\xde")?);
        let mut module = loop {
            let Item::Block(block) = stream.next()? else { return None };
            if block.id == MODULE_BLOCK {
                break block;
            }
        };
        // Each value's number, if it is an integer that is not negative.
        let (mut values, mut shared) = (Vec::new(), HashMap::new());
        loop {
            match module.next()? {
                Item::Record { code, .. } if SYMBOLS.contains(&code) => values.push(None),
                Item::Block(block) if block.id == INFORMATION_BLOCK => shared = information(block)?,
                Item::Block(mut block) if [CONSTANTS_BLOCK, METADATA_BLOCK].contains(&block.id) => {
                    // A module has one block of each kind.
                    block.abbreviations = shared.remove(&block.id).unwrap_or_default();
                    match block.id {
                        CONSTANTS_BLOCK => constants(block, &mut values)?,
                        _ => return Self::from_block(block, &values),
                    }
                }
                Item::Record { .. } | Item::Block(_) => {}
                Item::End => return Some(Self::default()),
            }
        }
    }

    fn from_block(mut block: Block<'a>, values: &[Option<u64>]) -> Option<Self> {
        const VALUE: u64 = 2;
        const TUPLES: [u64; 2] = [3, 5];
        const NAME: u64 = 4;
        const LIST: u64 = 10;
        const STRINGS: u64 = 35;
        /// Kinds, attachments and the two parts of the index.
        const NOT_NODES: [u64; 4] = [6, 36, 38, 39];
        let (mut all, mut name) = (Self::default(), Vec::new());
        while let Item::Record { code, mut operands, blob } = block.next()? {
            match code {
                STRINGS => {
                    let (lengths, mut text) = blob.split_at_checked(*operands.get(1)? as usize)?;
                    let mut lengths = Bits::new(lengths);
                    for _ in 0..operands[0] {
                        let bytes = text.split_off(..lengths.variable(6)? as usize)?;
                        all.nodes.push(str::from_utf8(bytes).map_or(Node::Other, Node::Text));
                    }
                }
                VALUE => {
                    let value = values.get(*operands.get(1)? as usize)?;
                    all.nodes.push(value.map_or(Node::Other, Node::Number));
                }
                NAME => name = operands,
                LIST => all.lists.push((std::mem::take(&mut name), Node::Tuple(operands))),
                _ if TUPLES.contains(&code) => {
                    operands.iter_mut().for_each(|it| *it = it.wrapping_sub(1));
                    all.nodes.push(Node::Tuple(operands));
                }
                _ if NOT_NODES.contains(&code) => {}
                _ => all.nodes.push(Node::Other),
            }
        }
        Some(all)
    }

    /// The members of a named list; none if there is no such list.
    pub fn list(&self, name: &str) -> Vec<&Node<'a>> {
        let is_it = |known: &[u64]| known.iter().copied().eq(name.bytes().map(u64::from));
        let list = self.lists.iter().find(|(known, _)| is_it(known));
        list.map_or_else(Vec::new, |(_, tuple)| self.members(tuple).collect())
    }

    /// None, unless the node is a tuple.
    pub fn members<'s>(&'s self, node: &'s Node<'a>) -> impl Iterator<Item = &'s Node<'a>> {
        let numbers = if let Node::Tuple(numbers) = node { &numbers[..] } else { &[] };
        numbers.iter().map(|&at| self.nodes.get(at as usize).unwrap_or(&Node::Other))
    }
}

/// On Apple's systems, bitcode has a header that gives its offset and size.
fn unwrapped(module: &[u8]) -> Option<&[u8]> {
    let Some(header) = module.strip_prefix(b"\xde\xc0\x17\x0b") else { return Some(module) };
    let word = |at: usize| Some(u32::from_le_bytes(*header.get(at..)?.first_chunk()?) as usize);
    module.get(word(4)?..)?.get(..word(8)?)
}

/// The abbreviations for other blocks, by their blocks' numbers.
fn information(mut block: Block<'_>) -> Option<HashMap<u64, Vec<Abbreviation>>> {
    const SET_BLOCK: u64 = 1;
    let (mut shared, mut id) = (HashMap::<_, Vec<_>>::new(), INFORMATION_BLOCK);
    loop {
        let item = block.next()?;
        shared.entry(id).or_default().append(&mut block.abbreviations);
        match item {
            Item::Record { code: SET_BLOCK, operands, .. } => id = *operands.first()?,
            Item::End => return Some(shared),
            _ => {}
        }
    }
}

fn constants(mut block: Block<'_>, values: &mut Vec<Option<u64>>) -> Option<()> {
    const SET_TYPE: u64 = 1;
    const ZERO: u64 = 2;
    const INTEGER: u64 = 4;
    while let Item::Record { code, operands, .. } = block.next()? {
        match (code, &operands[..]) {
            (SET_TYPE, _) => {}
            (ZERO, _) => values.push(Some(0)),
            // The lowest bit is the sign.
            (INTEGER, [bits]) if bits & 1 == 0 => values.push(Some(bits >> 1)),
            _ => values.push(None),
        }
    }
    Some(())
}
