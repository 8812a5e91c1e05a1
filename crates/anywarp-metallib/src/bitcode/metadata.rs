//! Named metadata: lists of tuples, whose operands are strings, constants and other tuples.

use anywarp_llvm::{MetadataView, Module, Value};
use rustc_hash::FxHashMap;

use super::Writer;
use super::codes::{block, metadata};
use super::stream::{Stream, characters};
use crate::{Error, refuse};

/// Strings are numbered first, so a node's number is known only when all have been seen.
#[derive(Clone, Copy)]
enum Item {
    Text(usize),
    Node(usize),
}

enum Node {
    /// A type and a constant.
    Value([u64; 2]),
    Tuple(Vec<Option<Item>>),
}

#[derive(Default)]
pub(super) struct Metadata<'c> {
    strings: Vec<Vec<u8>>,
    nodes: Vec<Node>,
    lists: Vec<(String, Vec<Item>)>,
    seen: FxHashMap<Value<'c>, Item>,
}

impl<'c> Metadata<'c> {
    pub fn collect(module: &Module<'c>, writer: &mut Writer<'c>) -> Result<Self, Error> {
        let mut all = Self::default();
        for (name, nodes) in module.metadata_lists() {
            if name == "llvm.module.flags" {
                nodes.iter().try_for_each(|&flag| check_flag(flag))?;
            }
            let items = nodes.into_iter().map(|node| all.add(node, &name, writer));
            let items = items.collect::<Result<_, _>>()?;
            all.lists.push((name, items));
        }
        Ok(all)
    }

    fn add(
        &mut self,
        value: Value<'c>,
        list: &str,
        writer: &mut Writer<'c>,
    ) -> Result<Item, Error> {
        if let Some(&item) = self.seen.get(&value) {
            return Ok(item);
        }
        let item = match value.view_metadata() {
            MetadataView::Text(text) => {
                self.strings.push(text);
                Item::Text(self.strings.len() - 1)
            }
            MetadataView::Constant(constant) => {
                let ty = writer.types.of(constant)?;
                self.add_node(Node::Value([ty, writer.constant(constant, ty)?]))
            }
            MetadataView::Tuple(operands) => {
                let add =
                    |operand: Option<_>| operand.map(|it| self.add(it, list, writer)).transpose();
                let items = operands.into_iter().map(add).collect::<Result<_, _>>()?;
                self.add_node(Node::Tuple(items))
            }
            MetadataView::Other => {
                return refuse(format!("the distinct node or debug information in `!{list}`"));
            }
        };
        self.seen.insert(value, item);
        Ok(item)
    }

    fn add_node(&mut self, node: Node) -> Item {
        self.nodes.push(node);
        Item::Node(self.nodes.len() - 1)
    }

    pub fn write(&self, stream: &mut Stream) {
        if self.lists.is_empty() {
            return;
        }
        let number = |item: Item| match item {
            Item::Text(index) => index as u64,
            Item::Node(index) => (self.strings.len() + index) as u64,
        };
        stream.block(block::METADATA, |stream| {
            self.write_strings(stream);
            for node in &self.nodes {
                match node {
                    Node::Value(operands) => stream.record(metadata::VALUE, operands),
                    Node::Tuple(items) => {
                        let operands = items.iter().map(|it| it.map_or(0, |it| number(it) + 1));
                        stream.record(metadata::NODE, &operands.collect::<Vec<_>>());
                    }
                }
            }
            for (name, items) in &self.lists {
                stream.record(metadata::NAME, &characters(name));
                let operands: Vec<_> = items.iter().copied().map(number).collect();
                stream.record(metadata::NAMED_NODE, &operands);
            }
        });
    }

    /// One blob holds a bitstream of the strings' lengths, and then their text.
    fn write_strings(&self, stream: &mut Stream) {
        if self.strings.is_empty() {
            return;
        }
        let mut lengths = Stream::default();
        self.strings.iter().for_each(|text| lengths.variable(text.len() as u64, 6));
        let mut blob = lengths.finish();
        let operands = [self.strings.len() as u64, blob.len() as u64];
        blob.extend(self.strings.iter().flatten());
        stream.blob_record(metadata::STRINGS, &operands, &blob);
    }
}

/// LLVM 14 knows seven ways to merge a module flag.
fn check_flag(flag: Value<'_>) -> Result<(), Error> {
    let MetadataView::Tuple(operands) = flag.view_metadata() else { return Ok(()) };
    match operands.first().copied().flatten().and_then(Value::as_u64) {
        Some(1..=7) => Ok(()),
        _ => refuse(format!("the module flag `{flag}`")),
    }
}
