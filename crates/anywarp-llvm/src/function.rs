//! Changes to a function as a whole.

use std::ops::Range;

use crate::{Attribute, Context, Value};

impl<'c> Value<'c> {
    /// Moves all blocks of `source` to the end of this function. Parameters are not replaced.
    pub fn take_body_from(self, source: Self) {
        for block in source.blocks() {
            llvm!(LLVMRemoveBasicBlockFromParent(block.0));
            llvm!(LLVMAppendExistingBasicBlock(self.0, block.0));
        }
    }

    /// Takes over the scope in which the lines of `source` lie.
    pub fn take_line_table_from(self, source: Self) {
        llvm!(debuginfo::LLVMSetSubprogram(self.0, llvm!(debuginfo::LLVMGetSubprogram(source.0))));
        llvm!(debuginfo::LLVMSetSubprogram(source.0, std::ptr::null_mut()));
    }
}

impl Context {
    /// The `range` attribute of an `i32` result.
    pub fn range_attribute(&self, range: Range<u32>) -> Attribute<'_> {
        let kind = llvm!(LLVMGetEnumAttributeKindForName(c"range".as_ptr(), 5));
        let (start, end) = (u64::from(range.start), u64::from(range.end));
        Attribute::wrap(llvm!(LLVMCreateConstantRangeAttribute(self.raw, kind, 32, &start, &end)))
    }
}
