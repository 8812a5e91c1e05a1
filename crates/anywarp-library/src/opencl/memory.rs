//! Vector loads and stores, and work-group copies.

use anywarp_llvm::{Opcode, Type, Value};

use super::convert::Rounding;
use super::{Definition, lane_count, scalar_bits, shaped_like};

impl<'c> Definition<'_, 'c> {
    /// The group's threads share the copy and do it at once, so waiting for it is a barrier.
    pub(super) fn group_copy(&self) -> Option<Value<'c>> {
        let one = self.context.const_i64(1);
        let (to, from, count, stride, event) = match self.arguments[..] {
            [to, from, count, event] => (to, from, count, one, event),
            [to, from, count, stride, event] => (to, from, count, stride, event),
            _ => return None,
        };
        from.ty().address_space()?;
        // The stride is that of the side in global memory.
        let (to_stride, from_stride) =
            if to.ty().address_space()? == 3 { (one, stride) } else { (stride, one) };
        let [to, from] = [to, from].map(|p| self.builder.pointer_cast(p, self.context.pointer(0)));
        let name = format!("copy.u{}x{}", self.element?.bits(), self.width.next_power_of_two());
        self.call_library(&name, &[to, from, count, to_stride, from_stride])?;
        Some(event)
    }

    pub(super) fn vector_load(&self) -> Option<Value<'c>> {
        let &[offset, base] = &self.arguments[..] else { return None };
        let stored = self.stored_type(self.result)?;
        let value = self.assemble(stored, |index| {
            Some(self.builder.load(stored.scalar(), self.address(stored, base, offset, index)?))
        })?;
        Some(match stored == self.result {
            true => value,
            false => self.builder.cast(Opcode::LLVMFPExt, value, self.result),
        })
    }

    pub(super) fn vector_store(&self) -> Option<Value<'c>> {
        let &[mut value, offset, base] = &self.arguments[..] else { return None };
        let stored = self.stored_type(value.ty())?;
        if stored != value.ty() {
            let rounding = Rounding::named_by(self.name).unwrap_or(Rounding::Nearest);
            value = self.round_to_float(value, stored, rounding)?;
        }
        (0..lane_count(stored)).try_fold(value, |_, index| {
            let address = self.address(stored, base, offset, index)?;
            Some(self.builder.store(self.lane(value, index), address))
        })
    }

    /// The type in memory of what a vector load or store handles as `ty`.
    fn stored_type(&self, ty: Type<'c>) -> Option<Type<'c>> {
        scalar_bits(ty)?;
        let form = self.name.strip_prefix("vload").or(self.name.strip_prefix("vstore"))?;
        if form.starts_with("_half") || form.starts_with("a_half") {
            return ty.scalar().is_float().then(|| shaped_like(ty, self.context.f16()));
        }
        (form.parse() == Ok(lane_count(ty))).then_some(ty)
    }

    /// Of lane `index` in the `offset`th vector from `base`.
    fn address(
        &self,
        ty: Type<'c>,
        base: Value<'c>,
        offset: Value<'c>,
        index: u32,
    ) -> Option<Value<'c>> {
        if !base.ty().is_pointer() || offset.ty().int_bits() != Some(64) {
            return None;
        }
        // Only the aligned forms give a vector of three the room of four.
        let lanes = match self.name.contains("a_half") {
            true => lane_count(ty).next_power_of_two(),
            false => lane_count(ty),
        };
        let indices = [offset, self.context.const_i64(index.into())];
        Some(self.builder.gep(ty.scalar().array(lanes.into()), base, &indices))
    }
}
