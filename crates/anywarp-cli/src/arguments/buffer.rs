//! Device memory with a margin after it.
//!
//! A kernel that forgets its bounds check runs a little past its array. With the margin that harms
//! nothing else in this process, and a write there can be reported.

use anyhow::{Context, Result};
use anywarp::{Argument, Device, Scalar, Type, UntypedBuffer};

/// Room for a whole block of 64-byte elements.
const MARGIN_BYTES: usize = 64 << 10;

/// Where arrays are made.
#[derive(Clone, Copy)]
pub struct Home<'a> {
    pub device: &'a Device,
    /// A checked launch must see where each array really ends, so then there is no margin.
    pub is_checked: bool,
}

pub struct Buffer {
    memory: UntypedBuffer,
    bytes: usize,
}

impl Buffer {
    /// A slice gets no margin, which would count in its length.
    pub fn zeros(home: Home<'_>, element: Option<Scalar>, bytes: usize, ty: &Type) -> Result<Self> {
        let is_slice = matches!(ty, Type::Pointer { slice_of: Some(_), .. });
        let margin = if is_slice || home.is_checked { 0 } else { MARGIN_BYTES };
        let padded = bytes.checked_add(margin).context("it is too large for memory")?;
        Ok(Self { memory: home.device.zeros_untyped(element, padded)?, bytes })
    }

    /// For a constant, all of whose memory is folded.
    pub fn drop_margin(&mut self, device: &Device) -> Result<()> {
        let mut exact = device.zeros_untyped(self.memory.element(), self.bytes)?;
        self.read(|contents| exact.modify(|to| to.copy_from_slice(contents)))??;
        self.memory = exact;
        Ok(())
    }

    pub fn argument(&self) -> Argument<'_> {
        Argument::from(&self.memory)
    }

    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    pub fn read<R>(&self, read: impl FnOnce(&[u8]) -> R) -> anywarp::Result<R> {
        self.memory.read(|memory| read(&memory[..self.bytes]))
    }

    pub fn modify<R>(&mut self, modify: impl FnOnce(&mut [u8]) -> R) -> anywarp::Result<R> {
        self.memory.modify(|memory| modify(&mut memory[..self.bytes]))
    }

    /// Whether anything but zeros has been written just past the end.
    pub fn is_overrun(&self) -> anywarp::Result<bool> {
        self.memory.read(|memory| memory[self.bytes..].iter().any(|&byte| byte != 0))
    }
}
