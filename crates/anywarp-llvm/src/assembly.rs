//! Inline assembly, and the details of atomics and calls that instructions are chosen by.

use llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;

use crate::text::copy_text;
use crate::{Ordering, Type, Value, ValueKind};

impl<'c> Type<'c> {
    /// Assembly with side effects, to be called as a function of this type.
    pub fn assembly(self, text: &str, constraints: &str) -> Value<'c> {
        Value::wrap(llvm!(LLVMGetInlineAsm(
            self.0,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            1,
            0,
            LLVMInlineAsmDialectATT,
            0
        )))
    }
}

impl Value<'_> {
    /// The text and the constraints of inline assembly; `None` for any other value.
    pub fn assembly_parts(self) -> Option<(String, String)> {
        (self.kind() == ValueKind::LLVMInlineAsmValueKind).then(|| {
            let (mut length, mut constraints_length) = (0, 0);
            let text = llvm!(LLVMGetInlineAsmAsmString(self.0, &mut length));
            let constraints =
                llvm!(LLVMGetInlineAsmConstraintString(self.0, &mut constraints_length));
            (copy_text(text, length), copy_text(constraints, constraints_length))
        })
    }

    /// Of inline assembly: whether it is `volatile`.
    pub fn has_side_effects(self) -> bool {
        llvm!(LLVMGetInlineAsmHasSideEffects(self.0)) != 0
    }

    /// Whether this is an instruction with the `afn` flag.
    pub fn may_approximate(self) -> bool {
        self.is_instruction()
            && llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0
            && llvm!(LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathApproxFunc != 0
    }

    /// Of a `cmpxchg`.
    pub fn set_exchange_orderings(self, [success, failure]: [Ordering; 2]) {
        llvm!(LLVMSetCmpXchgSuccessOrdering(self.0, success));
        llvm!(LLVMSetCmpXchgFailureOrdering(self.0, failure));
    }
}
