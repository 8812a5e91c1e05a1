//! Taking back what an instruction promises the optimiser.

use crate::Value;

impl Value<'_> {
    /// Of an instruction.
    pub fn has_metadata(self, kind: &str) -> bool {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let kind =
            llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32));
        !llvm!(LLVMGetMetadata(self.0, kind)).is_null()
    }

    pub fn remove_metadata(self, kind: &str) {
        let context = llvm!(LLVMGetTypeContext(self.ty().0));
        let kind =
            llvm!(LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32));
        llvm!(LLVMSetMetadata(self.0, kind, std::ptr::null_mut()));
    }

    /// Clears the `nsw` flag of an `add`, `sub`, `mul` or `shl`.
    pub fn allow_signed_wrap(self) {
        llvm!(LLVMSetNSW(self.0, 0));
    }

    /// Makes a `cmpxchg` order no other access.
    pub fn relax_compare_exchange(self) {
        let relaxed = crate::Ordering::LLVMAtomicOrderingMonotonic;
        llvm!(LLVMSetCmpXchgSuccessOrdering(self.0, relaxed));
        llvm!(LLVMSetCmpXchgFailureOrdering(self.0, relaxed));
    }

    /// Whether this is an instruction with the `contract` flag.
    pub fn may_contract(self) -> bool {
        self.is_instruction()
            && llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0
            && llvm!(LLVMGetFastMathFlags(self.0)) & llvm_sys::LLVMFastMathAllowContract != 0
    }

    /// Whether this is an instruction with any fast-math flag.
    pub fn has_fast_math(self) -> bool {
        self.fast_math_flags() != 0
    }

    /// Whether this is an instruction with the `arcp` flag.
    pub fn may_use_reciprocal(self) -> bool {
        self.fast_math_flags() & llvm_sys::LLVMFastMathAllowReciprocal != 0
    }

    /// Gives `to` this instruction's `afn` flag, if it has one.
    pub fn copy_approximation(self, to: Self) {
        if to.is_instruction() {
            let flag = self.fast_math_flags() & llvm_sys::LLVMFastMathApproxFunc;
            llvm!(LLVMSetFastMathFlags(to.0, flag));
        }
    }

    /// Adds `afn`, `arcp` and `contract`, if this is an instruction that can have them.
    pub fn allow_approximation(self) {
        use llvm_sys::{
            LLVMFastMathAllowContract, LLVMFastMathAllowReciprocal, LLVMFastMathApproxFunc,
        };
        if llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            let flags =
                LLVMFastMathApproxFunc | LLVMFastMathAllowReciprocal | LLVMFastMathAllowContract;
            llvm!(LLVMSetFastMathFlags(self.0, flags));
        }
    }

    fn fast_math_flags(self) -> llvm_sys::LLVMFastMathFlags {
        let can = self.is_instruction() && llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0;
        if can { llvm!(LLVMGetFastMathFlags(self.0)) } else { 0 }
    }

    /// Gives `to` this instruction's other fast-math flags. LLVM's C API cannot clear a flag, so `to`
    /// must be new.
    pub fn copy_fast_math_without_contract(self, to: Self) {
        if to.is_instruction() {
            let flags = llvm!(LLVMGetFastMathFlags(self.0)) & !llvm_sys::LLVMFastMathAllowContract;
            llvm!(LLVMSetFastMathFlags(to.0, flags));
        }
    }
}
