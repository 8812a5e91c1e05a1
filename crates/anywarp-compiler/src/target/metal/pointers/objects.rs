//! The memory that is not the device's.

use anywarp_core::CompileError;
use anywarp_core::metal_abi::SHARED_GRANULE;
use anywarp_llvm::{Module, Opcode, Value};
use anywarp_simt::portable::is_shared_variable;
use rustc_hash::FxHashMap;

use crate::import::initialiser::Initialiser;
use crate::target::metal::air::{MOST_ALIGN, Space};
use crate::target::metal::code::Code;

/// An object's number. Device memory is 0.
pub(super) type Id = usize;
pub(super) const DEVICE: Id = 0;
/// All of the kernel's constant variables together.
const CONSTANTS: Id = 1;
pub(super) const TAG_SHIFT: u32 = 48;
const SHARED_TAG: u64 = 0x7fff;
const SHARED_OFFSET_BITS: u32 = 16;

/// Atomics on bytes work on the whole word, so variables are made of whole words.
const WORD_BYTES: u64 = 4;

pub(super) struct Objects<'c> {
    /// By number: the space, and the variable or parameter if there is just one.
    list: Vec<(Space, Option<Value<'c>>)>,
    /// The object and offset of each variable and pointer parameter.
    roots: FxHashMap<Value<'c>, (Id, u64)>,
    constants: Vec<Value<'c>>,
}

impl<'c> Objects<'c> {
    pub fn of(module: &Module<'c>, function: Value<'c>) -> Self {
        let list = vec![(Space::Device, None), (Space::Constant, None)];
        let mut objects = Self { list, roots: FxHashMap::default(), constants: Vec::new() };
        for parameter in function.parameters() {
            match parameter.ty().address_space() {
                Some(space) if space == Space::Constant as u32 => {
                    objects.add(Space::Constant, parameter)
                }
                Some(space) if space == Space::Threadgroup as u32 => {
                    objects.add(Space::Threadgroup, parameter)
                }
                Some(_) => drop(objects.roots.insert(parameter, (DEVICE, 0))),
                None => {}
            }
        }
        let mut end = 0_u64;
        for variable in module.globals().into_iter().filter(|variable| variable.is_used()) {
            if is_shared_variable(variable) {
                objects.add(Space::Threadgroup, variable);
                continue;
            }
            let start = end.next_multiple_of(declared_align(module, variable).into());
            end = start + module.layout().size_of(variable.value_type());
            objects.roots.insert(variable, (CONSTANTS, start));
            objects.constants.push(variable);
        }
        let allocas = function.instructions().into_iter().filter(|it| it.is(Opcode::LLVMAlloca));
        allocas.for_each(|alloca| objects.add(Space::Thread, alloca));
        objects
    }

    fn add(&mut self, space: Space, value: Value<'c>) {
        self.roots.insert(value, (self.list.len(), 0));
        self.list.push((space, Some(value)));
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn space(&self, id: Id) -> Space {
        self.list[id].0
    }

    /// The address of an object's first byte.
    pub fn origin(&self, id: Id) -> u64 {
        let tag = if self.space(id) == Space::Threadgroup { SHARED_TAG } else { 0 };
        tag << TAG_SHIFT | (id as u64) << self.offset_bits(id)
    }

    /// How many of the low bits of an address in an object are its offset.
    pub fn offset_bits(&self, id: Id) -> u32 {
        if self.space(id) == Space::Threadgroup { SHARED_OFFSET_BITS } else { TAG_SHIFT }
    }

    pub fn root(&self, pointer: Value<'c>) -> Option<(Id, u64)> {
        self.roots.get(&pointer).copied()
    }

    pub fn static_shared_bytes(&self, module: &Module<'c>) -> u64 {
        let variables = self.list.iter().filter_map(|(_, value)| *value);
        shared_bytes(module, variables.filter(|&it| is_shared_variable(it)), 0)
    }

    /// Makes each object anew in its space, of types that AIR has, and gives their addresses by
    /// number. Device memory's is null.
    pub fn allocate(&self, code: &Code<'_, 'c>) -> Result<Vec<Value<'c>>, CompileError> {
        if self.count() > SHARED_TAG as usize {
            return Err(CompileError::limit(None, "a kernel has too many variables for Metal"));
        }
        let (module, layout) = (code.module, code.module.layout());
        let words = |bytes: u64| code.int(32).array(bytes.div_ceil(WORD_BYTES).max(1));
        let mut bases =
            vec![code.context().pointer(Space::Device as u32).zero(), self.constants(module)?];
        for &old in self.list.iter().flat_map(|(_, value)| value) {
            let (new, align) = if old.is(Opcode::LLVMAlloca) {
                let count = old.operand(0).as_u64().unwrap_or(1);
                (code.alloca(words(layout.size_of(old.allocated_type()) * count)), old.alignment())
            } else if old.is_global_variable() {
                let ty = words(layout.size_of(old.value_type()));
                (
                    module.add_global("shared", ty, Space::Threadgroup as u32),
                    declared_align(module, old),
                )
            } else {
                bases.push(old);
                continue;
            };
            new.set_alignment(align.clamp(WORD_BYTES as u32, MOST_ALIGN));
            bases.push(new);
        }
        Ok(bases)
    }

    fn constants(&self, module: &Module<'c>) -> Result<Value<'c>, CompileError> {
        let (layout, mut bytes) = (module.layout(), Vec::new());
        for &variable in &self.constants {
            let value = variable.initialiser().and_then(|it| Initialiser::of(layout, it).ok());
            let value = value.filter(|it| it.addresses.is_empty() && variable.is_read_only());
            let value = value.ok_or_else(|| {
                CompileError::internal(format!(
                    "`{}` is not made of plain numbers",
                    variable.name()
                ))
            })?;
            let start = self.roots[&variable].1;
            bytes.resize(start as usize, 0);
            bytes.extend(value.bytes);
            bytes.resize((start + layout.size_of(variable.value_type())) as usize, 0);
        }
        bytes.resize(bytes.len().max(1).next_multiple_of(WORD_BYTES as usize), 0);
        let value = module.context().const_bytes(&bytes);
        let variable = module.add_global("constants", value.ty(), Space::Constant as u32);
        variable.set_initialiser(value);
        variable.set_read_only(true);
        variable.set_alignment(MOST_ALIGN);
        Ok(variable)
    }
}

fn declared_align(module: &Module<'_>, variable: Value<'_>) -> u32 {
    match variable.alignment() {
        0 => module.layout().align_of(variable.value_type()),
        align => align,
    }
}

/// The threadgroup memory that these variables take, with `extra` bytes after them.
pub(in crate::target::metal) fn shared_bytes<'c>(
    module: &Module<'c>,
    variables: impl Iterator<Item = Value<'c>>,
    extra: u64,
) -> u64 {
    let round = |bytes: u64, to: u64| bytes.checked_next_multiple_of(to).unwrap_or(u64::MAX);
    let end = variables.fold(0, |end, variable| {
        let start = round(end, declared_align(module, variable).min(MOST_ALIGN).into());
        start.saturating_add(round(
            module.layout().size_of(variable.value_type()).max(1),
            WORD_BYTES,
        ))
    });
    round(end.saturating_add(extra), SHARED_GRANULE)
}
