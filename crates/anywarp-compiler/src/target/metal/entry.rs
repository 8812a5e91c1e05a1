//! A kernel's arguments, as `metal_abi` binds them.

use std::mem::offset_of;

use anywarp_core::Signature;
use anywarp_core::gpu_abi::Hidden;
use anywarp_core::limits::BLOCK_THREADS;
use anywarp_core::metal_abi::{Bindings, DYNAMIC_SHARED_INDEX};
use anywarp_llvm::{AttributePlace, Module, Type, Value};
use anywarp_simt::portable::{Builtin, calls_of};

use super::air::{MOST_ALIGN, Space};
use super::code::{Code, align_at};
use crate::target::gpu::hidden::Field;

pub(super) enum Argument {
    Buffer {
        space: Space,
        index: usize,
        name: String,
        is_read_only: bool,
        bytes: Option<u64>,
    },
    /// One of Metal's indices, of three numbers or of one.
    Index {
        name: &'static str,
        is_vector: bool,
    },
}

pub(super) struct Entry<'c> {
    pub function: Value<'c>,
    pub arguments: Vec<Argument>,
    pub takes_hidden: bool,
    /// The largest block, if known. Metal then leaves the kernel few enough registers for it.
    pub most_threads: Option<u32>,
}

const HIDDEN_FIELDS: [(Field, usize); 4] = [
    (Field::State, offset_of!(Hidden, state)),
    (Field::Fault, offset_of!(Hidden, fault)),
    (Field::Dimensions, offset_of!(Hidden, dimensions)),
    (Field::DynamicSharedBytes, offset_of!(Hidden, dynamic_shared_bytes)),
];

/// Moves the body of `kernel`, whose by-value parameters are only read, to a new function.
pub(super) fn build<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    signature: &Signature,
    block: Option<[u32; 3]>,
) -> Entry<'c> {
    let context = module.context();
    let takes_hidden = HIDDEN_FIELDS.iter().any(|(field, _)| !field.calls(module).is_empty());
    let bindings = Bindings::new(signature, takes_hidden);
    let has = |position: usize, name| {
        kernel.attribute(AttributePlace::Parameter(position as u32), name).is_some()
    };

    let mut arguments = Vec::new();
    for (index, &position) in bindings.pointers.iter().enumerate() {
        let name = Some(signature.parameters[position].name.clone()).filter(|it| !it.is_empty());
        let name = name.unwrap_or_else(|| format!("parameter{position}"));
        // Metal's word is about the buffer, which another parameter may write.
        let is_read_only = has(position, "readonly") && has(position, "noalias");
        let space = Space::Device;
        arguments.push(Argument::Buffer { space, index, name, is_read_only, bytes: None });
    }
    arguments.extend(bindings.constants.map(|constants| Argument::Buffer {
        space: Space::Constant,
        index: constants.buffer_index,
        name: "anywarp_constants".into(),
        is_read_only: true,
        bytes: Some(constants.bytes),
    }));
    let readers = add_inputs(module, &mut arguments);

    let types: Vec<_> = arguments.iter().map(|argument| argument.ty(module)).collect();
    let function = module.add_function("anywarp.entry", context.void().function(&types));
    function.take_body_from(kernel);
    let threads = |block: [u32; 3]| block.into_iter().fold(1, u32::saturating_mul);
    let most_threads =
        block.or(signature.required_block).map(threads).or(signature.max_block_threads);
    let most_threads = most_threads.map(|it| it.min(BLOCK_THREADS));
    let entry = Entry { function, arguments, takes_hidden, most_threads };
    let parameters = function.parameters();

    for (call, argument, lane) in readers {
        let (code, value) = (Code::before(module, call), parameters[argument]);
        call.replace_with(match lane {
            Some(lane) => code.extract_element(value, context.const_i32(lane as u32)),
            None => value,
        });
    }
    let Some(code) = Code::at_start(module, function) else { return entry };
    for (index, &position) in bindings.pointers.iter().enumerate() {
        let old = kernel.parameter(position as u32);
        old.replace_all_uses_with(code.pointer_cast(parameters[index], old.ty()));
        for name in ["noalias", "readonly"].into_iter().filter(|name| has(position, name)) {
            let place = AttributePlace::Parameter(index as u32);
            function.add_attribute(place, context.attribute(name, 0));
        }
    }
    if let Some(constants) = bindings.constants {
        let buffer = parameters[constants.buffer_index];
        let address = |offset: u64| code.add_constant_bytes(buffer, offset as i64);
        let load =
            |ty, offset| code.load_aligned(ty, address(offset), align_at(MOST_ALIGN, offset));
        for (old, parameter) in kernel.parameters().into_iter().zip(&signature.parameters) {
            match old.ty().is_pointer() {
                _ if !old.is_used() => {}
                true => old
                    .replace_all_uses_with(code.pointer_cast(address(parameter.offset), old.ty())),
                false => old.replace_all_uses_with(load(old.ty(), parameter.offset)),
            }
        }
        let mut calls = Vec::new();
        for (field, offset) in HIDDEN_FIELDS {
            let (offset, mut value) = (constants.hidden_offset.unwrap_or(0) + offset as u64, None);
            for call in field.calls(module) {
                calls.push((call, *value.get_or_insert_with(|| load(call.ty(), offset))));
            }
        }
        calls.into_iter().for_each(|(call, value)| call.replace_with(value));
    }
    kernel.erase();
    entry
}

/// Adds the arguments that built-ins read. Gives each call with its argument's position and lane.
fn add_inputs<'c>(
    module: &Module<'c>,
    arguments: &mut Vec<Argument>,
) -> Vec<(Value<'c>, usize, Option<usize>)> {
    let (mut readers, mut positions) = (Vec::new(), rustc_hash::FxHashMap::default());
    for function in module.functions().into_iter().filter(|function| function.is_used()) {
        let (name, lane) = match Builtin::of_function(function) {
            Some(Builtin::ThreadId(lane)) => ("thread_position_in_threadgroup", Some(lane)),
            Some(Builtin::BlockId(lane)) => ("threadgroup_position_in_grid", Some(lane)),
            Some(Builtin::BlockDim(lane)) => ("threads_per_threadgroup", Some(lane)),
            Some(Builtin::GridDim(lane)) => ("threadgroups_per_grid", Some(lane)),
            Some(Builtin::LaneId) => ("thread_index_in_simdgroup", None),
            Some(Builtin::DynamicShared) => ("anywarp_shared", None),
            _ => continue,
        };
        let position = *positions.entry(name).or_insert_with(|| {
            arguments.push(match function.value_type().return_type().is_pointer() {
                true => Argument::Buffer {
                    space: Space::Threadgroup,
                    index: DYNAMIC_SHARED_INDEX,
                    name: name.into(),
                    is_read_only: false,
                    bytes: None,
                },
                false => Argument::Index { name, is_vector: lane.is_some() },
            });
            arguments.len() - 1
        });
        readers.extend(calls_of(function).into_iter().map(|call| (call, position, lane)));
    }
    readers
}

impl Argument {
    fn ty<'c>(&self, module: &Module<'c>) -> Type<'c> {
        let context = module.context();
        match *self {
            Self::Buffer { space, .. } => context.pointer(space as u32),
            Self::Index { is_vector: true, .. } => context.int(32).vector(3),
            Self::Index { is_vector: false, .. } => context.int(32),
        }
    }
}
