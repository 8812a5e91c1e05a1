//! The work-item functions.

use anywarp_core::portable::GLOBAL_OFFSET;
use anywarp_llvm::{AttributePlace, Value};

use super::Definition;

impl<'c> Definition<'_, 'c> {
    /// The offset is added here and not in the library, whose optimiser would reorder the sum and
    /// lose what is known of the rest.
    pub(super) fn work_item(&self) -> Option<Value<'c>> {
        let plain = || self.call_library(self.name, &self.arguments);
        match self.name {
            "get_global_offset" => self.global_offset(),
            "get_global_id" => Some(self.builder.add(plain()?, self.global_offset()?)),
            _ => plain(),
        }
    }

    fn global_offset(&self) -> Option<Value<'c>> {
        let (&[dimension], ty) = (&self.arguments[..], self.context.int(64)) else { return None };
        dimension.ty().int_bits()?;
        Some((0..).zip(GLOBAL_OFFSET).fold(ty.zero(), |others, (axis, name)| {
            let query = self.module.declare(name, ty.function(&[]));
            for promise in ["memory", "nounwind", "willreturn"] {
                query.add_attribute(AttributePlace::Function, self.context.attribute(promise, 0));
            }
            let is_wanted = self.builder.equal(dimension, dimension.ty().constant(axis));
            self.builder.select(is_wanted, self.builder.call(query, &[]), others)
        }))
    }
}
