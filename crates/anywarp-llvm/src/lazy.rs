//! Reading bitcode without its function bodies.

use std::ptr::null_mut;

use llvm_sys::prelude::LLVMMemoryBufferRef;

use crate::text::UNNAMED;
use crate::{Context, Module, Result};

impl<'c> Module<'c> {
    /// Reads only the symbols of `bitcode`; [`Module::link`] reads the bodies that it takes. The
    /// result is good for looking up functions and their types, and for linking, and nothing else.
    pub fn parse_lazily(context: &'c Context, bitcode: &'static [u8]) -> Result<Self> {
        let start = bitcode.as_ptr().cast();
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), UNNAMED, 0));
        Self::read_lazily(context, buffer)
    }

    /// The same, for bytes that may go before the module does.
    pub fn parse_copy_lazily(context: &'c Context, bitcode: &[u8]) -> Result<Self> {
        let (start, length) = (bitcode.as_ptr().cast(), bitcode.len());
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, length, UNNAMED));
        Self::read_lazily(context, buffer)
    }

    /// Takes the buffer.
    fn read_lazily(context: &'c Context, buffer: LLVMMemoryBufferRef) -> Result<Self> {
        let mut raw = null_mut();
        let failed =
            llvm!(bit_reader::LLVMGetBitcodeModuleInContext2(context.raw, buffer, &mut raw));
        context.check(failed != 0)?;
        Ok(Self { raw, context })
    }
}
