//! Metal libraries. A kernel's arguments are described by `air.kernel` in its module of bitcode.

mod bitstream;
mod metadata;

use anywarp_core::metal_abi::BUFFERS;
use anywarp_core::{Parameter, Scalar, Signature, Type, limits};

use super::{Contents, Reading, signature};
use crate::metal::{Layout, functions};
use metadata::{Metadata, Node};

const CONSTANT_SPACE: u64 = 2;
const THREADGROUP_SPACE: u64 = 3;
/// Both are far more than Metal's tables and its descriptions of an argument have.
const MOST_ARGUMENTS: usize = 512;
const MOST_FIELDS: usize = 64;
/// Longer names are cut, since many arguments may share one.
const NAME_CHARACTERS: usize = 128;

pub(super) fn read(code: &[u8]) -> Reading<Contents> {
    let mut contents = Contents { targets: vec!["metal".into()], ..Contents::default() };
    for entry in functions(code)?.into_iter().filter(|entry| entry.is_kernel) {
        let read = Metadata::read(entry.module).and_then(|it| kernel(entry.name, &it));
        let (signature, layout) =
            read.ok_or_else(|| format!("the module of `{}` is malformed", entry.name))?;
        contents.layouts.insert(entry.name.into(), layout);
        contents.kernels.push(signature);
    }
    Ok(contents)
}

/// A node of keys, each followed by its values.
struct Fields<'m>(Vec<&'m Node<'m>>);

impl<'m> Fields<'m> {
    fn new(metadata: &'m Metadata<'m>, node: &'m Node<'m>) -> Self {
        Self(metadata.members(node).take(MOST_FIELDS).collect())
    }

    fn after(&self, key: &str) -> Option<&'m Node<'m>> {
        self.0.iter().skip_while(|it| ***it != Node::Text(key)).nth(1).copied()
    }

    fn number(&self, key: &str) -> Option<u64> {
        if let Node::Number(number) = self.after(key)? { Some(*number) } else { None }
    }

    fn text(&self, key: &str) -> String {
        let text = if let Some(Node::Text(text)) = self.after(key) { text } else { "" };
        text.chars().take(NAME_CHARACTERS).collect()
    }
}

/// The parameters are the kernel's buffers. In place of a layout, it may give what the kernel has that
/// anywarp cannot supply.
fn kernel(name: &str, metadata: &Metadata<'_>) -> Option<(Signature, Result<Layout, String>)> {
    let [kernel] = metadata.list("air.kernel")[..] else { return None };
    let kernel = Fields::new(metadata, kernel).0;
    let (mut parameters, mut layout, mut end) = (Vec::new(), Layout::default(), 0u64);
    let mut obstacle =
        metadata.list("air.function_constants").first().map(|_| "function constants".into());
    for (position, argument) in metadata.members(kernel.get(2)?).enumerate() {
        let fields = Fields::new(metadata, argument);
        let Node::Text(kind) = fields.0.get(1).filter(|_| position < MOST_ARGUMENTS)? else {
            return None;
        };
        let (name, type_name) = (fields.text("air.arg_name"), fields.text("air.arg_type_name"));
        if !matches!(*kind, "air.buffer" | "air.indirect_buffer") {
            // Metal itself supplies the rest, which are the thread's indices.
            if fields.after("air.location_index").is_some() || scalar(&type_name).is_none() {
                obstacle.get_or_insert(format!("the argument `{name}` of type {type_name}"));
            }
            continue;
        }
        let index = fields.number("air.location_index").filter(|&it| it < BUFFERS as u64)? as usize;
        let (ty, type_name) = buffer_type(&fields, type_name)?;
        let (offset, size) = (end.next_multiple_of(8) as usize, ty.size() as usize);
        match ty {
            Type::Pointer { .. } => layout.pointers.push((index, offset)),
            Type::Local { .. } => layout.locals.push((index, offset)),
            _ => layout.values.push((index, offset..offset + size)),
        }
        end = (offset + size) as u64;
        parameters.push(Parameter { name, type_name, ty, offset: offset as u64, align: 8 });
    }
    let mut bounds = kernel[3..].iter().map(|node| Fields::new(metadata, node));
    let most = bounds.find_map(|it| u32::try_from(it.number("air.max_work_group_size")?).ok());
    let signature = Signature { max_block_threads: most, ..signature(name, parameters) };
    Some((signature, obstacle.map_or(Ok(layout), Err)))
}

/// A reference into constant memory, which has a size, is passed by value.
fn buffer_type(fields: &Fields<'_>, name: String) -> Option<(Type, String)> {
    let pointee_align = fields.number("air.arg_type_align_size").filter(|it| it.is_power_of_two());
    let (pointee_align, element) = (pointee_align.unwrap_or(1), scalar(&name));
    let read_only = fields.0.contains(&&Node::Text("air.read"));
    Some(match (fields.number("air.address_space"), fields.number("air.buffer_size")) {
        (Some(THREADGROUP_SPACE), _) => {
            (Type::Local { pointee_align }, format!("threadgroup {name} *"))
        }
        (Some(CONSTANT_SPACE), Some(0)) => return None,
        (Some(CONSTANT_SPACE), Some(size @ ..=limits::ARGUMENT_BYTES)) => {
            let scalar = element.filter(|it| it.size() == size);
            (scalar.map_or(Type::Opaque { size }, Type::Scalar), name)
        }
        _ => {
            let name = format!("{}{name} *", if read_only { "const " } else { "" });
            (Type::Pointer { element, pointee_align, read_only }, name)
        }
    })
}

/// The element of one of Metal's scalar or vector types.
fn scalar(name: &str) -> Option<Scalar> {
    let name = name.strip_prefix("packed_").unwrap_or(name);
    Some(match name.strip_suffix(['2', '3', '4']).unwrap_or(name) {
        "bool" => Scalar::Bool,
        "char" => Scalar::I8,
        "uchar" => Scalar::U8,
        "short" => Scalar::I16,
        "ushort" => Scalar::U16,
        "int" => Scalar::I32,
        "uint" => Scalar::U32,
        "long" => Scalar::I64,
        "ulong" => Scalar::U64,
        "half" => Scalar::F16,
        "bfloat" => Scalar::BF16,
        "float" => Scalar::F32,
        _ => return None,
    })
}
