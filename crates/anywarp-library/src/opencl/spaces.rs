//! `to_global`, `to_local`, `to_private` and `get_fence`.

use anywarp_core::AddressSpace;
use anywarp_llvm::Value;

use super::Definition;

const LOCAL_FENCE: i64 = 1;
const GLOBAL_FENCE: i64 = 2;

impl<'c> Definition<'_, 'c> {
    pub(super) fn address_space(&self) -> Option<Value<'c>> {
        let &[pointer] = &self.arguments[..] else { return None };
        let (builder, generic) = (&self.builder, self.context.pointer(0));
        (pointer.ty() == generic).then_some(())?;
        let ty = self.context.int(32).function(&[generic]);
        let space = builder.call(self.module.declare("anywarp.space.of", ty), &[pointer]);
        let is_in = |wanted: u32| builder.equal(space, self.word(wanted.into()));
        if self.name == "get_fence" {
            let is_local = is_in(AddressSpace::Shared as u32);
            return Some(builder.select(is_local, self.word(LOCAL_FENCE), self.word(GLOBAL_FENCE)));
        }
        // A null pointer is made from the generic one, since it need not be 0 in every space.
        let fitting = builder.select(is_in(self.result.address_space()?), pointer, generic.zero());
        Some(builder.pointer_cast(fitting, self.result))
    }
}
