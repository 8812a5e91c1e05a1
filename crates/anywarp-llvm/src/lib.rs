//! The part of LLVM's C API that anywarp uses, with owners and typed handles.
//!
//! [`Context`], [`Module`], [`Builder`] and [`TargetMachine`] own what they wrap. [`Type`],
//! [`Value`] and [`Block`] are copyable handles that cannot outlive their context.
//!
//! # Contract
//!
//! Like LLVM itself, this crate trusts its callers in two ways that the types do not check: a
//! handle is not used after its object is erased (by a method here, a pass or a dropped module),
//! and a method is called only on the kind of object that it documents. That is why the crate is
//! internal, and is linked only into the compiler process, where a crash becomes an error value.

/// Calls one function of LLVM's C API.
macro_rules! llvm {
    ($module:ident::$function:ident($($argument:expr),* $(,)?)) => {{
        // SAFETY: handles are live and of the right kind by the crate's contract, and every other
        // pointer is borrowed from a Rust value that outlives the call.
        #[allow(unused_unsafe, reason = "an argument may be another call")]
        let result = unsafe { llvm_sys::$module::$function($($argument),*) };
        result
    }};
    ($function:ident($($argument:expr),* $(,)?)) => { llvm!(core::$function($($argument),*)) };
}

mod access;
mod annotation;
mod assembly;
mod attribute;
mod block;
mod builder;
mod context;
mod debug_types;
mod debug_variables;
mod dialect;
mod foreign;
mod frames;
mod function;
mod inspect;
mod instruction;
mod layout;
mod lazy;
mod literal;
mod module;
mod promises;
mod symbol;
mod target;
mod text;
mod types;
mod value;

pub use attribute::{Attribute, AttributePlace};
pub use block::Block;
pub use builder::Builder;
pub use context::Context;
pub use debug_types::{DebugKind, DebugType};
pub use frames::Frame;
pub use inspect::MetadataView;
pub use instruction::SourceLine;
pub use layout::DataLayout;
pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntTest,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMRealPredicate as FloatTest,
    LLVMTypeKind as TypeKind, LLVMValueKind as ValueKind,
};
pub use module::Module;
pub use target::{CodeForm, TargetMachine, Tuning};
pub use types::Type;
pub use value::Value;

/// What LLVM said about a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

/// Declares a copyable handle to an object that a context owns.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $raw:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name<'c>(pub(crate) $raw, std::marker::PhantomData<&'c crate::Context>);

        impl<'c> $name<'c> {
            pub(crate) fn wrap(raw: $raw) -> Self {
                Self(raw, std::marker::PhantomData)
            }

            pub(crate) fn wrap_nullable(raw: $raw) -> Option<Self> {
                (!raw.is_null()).then(|| Self::wrap(raw))
            }
        }
    };
}
pub(crate) use handle;

/// A slice of handles as the array that LLVM takes. LLVM only reads it, despite the `mut`.
pub(crate) fn raw_array<Handle, Raw>(handles: &[Handle]) -> *mut *mut Raw {
    const { assert!(size_of::<Handle>() == size_of::<*mut Raw>()) };
    handles.as_ptr().cast_mut().cast()
}
