//! Reading bitcode without its function bodies.

use std::ptr::null_mut;

use crate::text::UNNAMED;
use crate::{Context, Module, Result};

impl<'c> Module<'c> {
    /// Reads only the symbols of `bitcode`; [`Module::link`] reads the bodies that it takes. The
    /// result is good for looking up functions and their types, and for linking, and nothing else.
    pub fn parse_lazily(context: &'c Context, bitcode: &'static [u8]) -> Result<Self> {
        let start = bitcode.as_ptr().cast();
        let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), UNNAMED, 0));
        let mut raw = null_mut();
        // This takes the buffer, which only borrows the bytes.
        let failed =
            llvm!(bit_reader::LLVMGetBitcodeModuleInContext2(context.raw, buffer, &mut raw));
        context.check(failed != 0)?;
        Ok(Self { raw, context })
    }
}
