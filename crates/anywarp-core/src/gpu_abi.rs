//! How the runtime launches an image on a GPU.
//!
//! A kernel takes its signature's parameters in order, each with its size and alignment. If
//! `ImageKernel::takes_hidden` is set, one more follows by value: a [`Hidden`]. A kernel that uses no
//! module state, cannot fault and does not ask for the launch's dimensions or shared size has none,
//! so any loader can launch it.
//!
//! A kernel never executes the hardware's trap, which would take the whole context down. A faulting
//! thread fills the [`Fault`] and ends. In a kernel that has fault sites, so does any thread that
//! finds the record filled while it waits for another.

use std::mem::offset_of;

pub const VERSION: u32 = 1;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hidden {
    /// The address of the module's state; may be 0 if that is empty.
    pub state: u64,
    /// The address of a zeroed [`Fault`] in global memory; may be 0 without `fault_sites`.
    pub fault: u64,
    /// How many dimensions the launch was given: 1, 2 or 3.
    pub dimensions: u32,
    pub dynamic_shared_bytes: u32,
    /// The stack that each thread really has. Only a kernel with a fault site of the kind
    /// `StackOverflow` reads it; that kernel is recursive, and needs a few kilobytes or more.
    pub stack_bytes: u32,
}

impl Hidden {
    pub fn to_bytes(self) -> [u8; size_of::<Self>()] {
        let mut bytes = [0; size_of::<Self>()];
        let mut put = |at: usize, field: &[u8]| bytes[at..][..field.len()].copy_from_slice(field);
        put(offset_of!(Self, state), &self.state.to_le_bytes());
        put(offset_of!(Self, fault), &self.fault.to_le_bytes());
        put(offset_of!(Self, dimensions), &self.dimensions.to_le_bytes());
        put(offset_of!(Self, dynamic_shared_bytes), &self.dynamic_shared_bytes.to_le_bytes());
        put(offset_of!(Self, stack_bytes), &self.stack_bytes.to_le_bytes());
        bytes
    }
}

/// The first fault of a launch. The thread that changes `site` from 0 writes the other fields.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fault {
    /// 0, or 1 plus an index into the kernel's `fault_sites`.
    pub site: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}
