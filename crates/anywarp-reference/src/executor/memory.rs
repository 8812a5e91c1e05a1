//! One address space of separate objects: buffers, variables and `alloca`s.
//!
//! An address is an object's number in the high 32 bits and an offset in the low 32, so an access
//! cannot stray from one object into another. Number 0 is null.

use anywarp_core::StateLayout;

use super::code::{Code, Variable};
use super::{Fault, Launch};

pub const STATE: u64 = 1 << 32;
pub const DYNAMIC_SHARED: u64 = 2 << 32;

/// The largest object, such that an offset just below zero is told from one past the end.
pub const OBJECT_BYTES: u64 = 1 << 31;

pub fn variable_address(index: usize) -> u64 {
    (3 + index as u64) << 32
}

/// Of the first 16 bytes.
pub fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rev().fold(0, |value, &byte| value << 8 | u128::from(byte))
}

/// `None` if the layout is too large, or does not hold its own globals.
pub fn initial_state(layout: &StateLayout) -> Option<Vec<u8>> {
    let mut state = vec![0; (layout.size <= OBJECT_BYTES).then_some(layout.size)? as usize];
    let mut write = |at: u64, bytes: &[u8]| {
        state.get_mut(at as usize..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(())
    };
    for global in &layout.globals {
        write(global.offset, &global.initialiser)?;
    }
    for relocation in &layout.relocations {
        write(relocation.at, &STATE.wrapping_add_signed(relocation.target).to_le_bytes())?;
    }
    Some(state)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Dead,
    Writable,
    Shared,
    Constant,
}

#[derive(Default)]
struct Object {
    kind: Kind,
    bytes: Vec<u8>,
}

pub struct Memory {
    objects: Vec<Object>,
    /// The numbers of released objects, for reuse.
    released: Vec<usize>,
    garbage: u8,
}

impl Memory {
    pub fn new(code: &Code, state: &[u8], launch: Launch, garbage: u8) -> Self {
        let shared = |size| Object { kind: Kind::Shared, bytes: vec![0; size] };
        let mut objects = vec![
            Object::default(),
            Object { kind: Kind::Writable, bytes: state.to_vec() },
            shared(launch.dynamic_shared_bytes as usize),
        ];
        objects.extend(code.variables.iter().map(|variable| match variable {
            Variable::Shared { size } => shared(*size),
            Variable::Constant(bytes) => Object { kind: Kind::Constant, bytes: bytes.clone() },
        }));
        Self { objects, released: Vec::new(), garbage }
    }

    /// Forgets what the last block left in shared memory.
    pub fn start_block(&mut self) {
        let shared = self.objects.iter_mut().filter(|object| object.kind == Kind::Shared);
        shared.for_each(|object| object.bytes.fill(self.garbage));
    }

    pub fn add(&mut self, bytes: &[u8]) -> u64 {
        self.objects.push(Object { kind: Kind::Writable, bytes: bytes.to_vec() });
        (self.objects.len() as u64 - 1) << 32
    }

    /// The contents of an object that this memory gave out.
    pub fn take(&mut self, address: u64) -> Vec<u8> {
        std::mem::take(&mut self.objects[(address >> 32) as usize].bytes)
    }

    /// An uninitialised object.
    pub fn allocate(&mut self, size: usize) -> u64 {
        let number = self.released.pop().unwrap_or_else(|| (self.add(&[]) >> 32) as usize);
        let object = &mut self.objects[number];
        object.kind = Kind::Writable;
        object.bytes.clear();
        object.bytes.resize(size, self.garbage);
        (number as u64) << 32
    }

    /// Ends an object from [`Self::allocate`], and gives its size.
    pub fn release(&mut self, address: u64) -> usize {
        let number = (address >> 32) as usize;
        self.released.push(number);
        self.objects[number].kind = Kind::Dead;
        self.objects[number].bytes.len()
    }

    pub fn read(&self, address: u64, bytes: u64) -> Result<&[u8], Fault> {
        let (number, range) = self.locate(address, bytes)?;
        Ok(&self.objects[number].bytes[range])
    }

    pub fn write(&mut self, address: u64, bytes: u64) -> Result<&mut [u8], Fault> {
        let (number, range) = self.locate(address, bytes)?;
        let object = &mut self.objects[number];
        if object.kind == Kind::Constant {
            return Err(Fault::ReadOnly);
        }
        Ok(&mut object.bytes[range])
    }

    /// The two ranges may overlap.
    pub fn copy(&mut self, to: u64, from: u64, bytes: u64) -> Result<(), Fault> {
        if bytes > 0 {
            let contents = self.read(from, bytes)?.to_vec();
            self.write(to, bytes)?.copy_from_slice(&contents);
        }
        Ok(())
    }

    fn locate(&self, address: u64, bytes: u64) -> Result<(usize, std::ops::Range<usize>), Fault> {
        let offset = address as i32;
        let number = (address.wrapping_sub(offset as u64) >> 32) as usize;
        let object = self.objects.get(number).filter(|object| object.kind != Kind::Dead);
        let size = object.ok_or(Fault::WildAddress(address))?.bytes.len();
        if offset < 0 || (offset as u64).saturating_add(bytes) > size as u64 {
            return Err(Fault::OutOfBounds { offset, bytes, size });
        }
        Ok((number, offset as usize..offset as usize + bytes as usize))
    }
}
