//! What linking needs: the properties of symbols, and types and calls that match a foreign one.

use llvm_sys::LLVMVisibility;

use crate::text::{UNNAMED, c_string};
use crate::{Builder, Context, Type, Value, raw_array};

impl Context {
    pub fn bf16(&self) -> Type<'_> {
        Type::wrap(llvm!(LLVMBFloatTypeInContext(self.raw)))
    }
}

impl Value<'_> {
    /// Of a function or variable.
    pub fn set_section(self, name: &str) {
        let name = c_string(name);
        llvm!(LLVMSetSection(self.0, name.as_ptr()));
    }

    /// Of a function, variable or alias: lets other objects see it, if its linkage does.
    pub fn make_visible(self) {
        llvm!(LLVMSetVisibility(self.0, LLVMVisibility::LLVMDefaultVisibility));
    }

    /// Of a function or variable.
    pub fn clear_comdat(self) {
        llvm!(comdat::LLVMSetComdat(self.0, std::ptr::null_mut()));
    }
}

impl<'c> Builder<'c> {
    /// Calls the function of type `ty` at `address`.
    pub fn call_address(
        &self,
        ty: Type<'c>,
        address: Value<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let (arguments, count) = (raw_array(arguments), arguments.len() as u32);
        Value::wrap(llvm!(LLVMBuildCall2(self.raw, ty.0, address.0, arguments, count, UNNAMED)))
    }
}
