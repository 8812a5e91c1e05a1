//! Integer, math, common, relational and geometric functions, from the library's versions of them.

use anywarp_llvm::{Opcode, Type, Value};

use super::{Definition, Element, lane_count, shaped_like};

/// A function that returns one result and stores another, and the library's names for the two.
const PAIRS: [(&str, &str, &str); 6] = [
    ("fract", "fract", "floor"),
    ("frexp", "frexp", "frexp_exponent"),
    ("lgamma_r", "lgamma", "lgamma_sign"),
    ("modf", "modf", "trunc"),
    ("remquo", "remainder", "remquo_quotient"),
    ("sincos", "sin", "cos"),
];

const GEOMETRIC: [&str; 8] = [
    "cross",
    "distance",
    "dot",
    "fast_distance",
    "fast_length",
    "fast_normalize",
    "length",
    "normalize",
];

impl<'c> Definition<'_, 'c> {
    pub(super) fn arithmetic(&self) -> Option<Value<'c>> {
        // The accurate functions are quick enough to stand in for the loose ones.
        let name = ["native_", "half_"].iter().find_map(|prefix| self.name.strip_prefix(prefix));
        let name = name.unwrap_or(self.name);
        if GEOMETRIC.contains(&name) {
            let shape = format!("x{}", self.width);
            return self.call_for_element(name, &shape, &self.arguments);
        }
        let Some(&(_, returned, stored)) = PAIRS.iter().find(|pair| pair.0 == name) else {
            return self.map_lanes(name, &self.arguments, self.result);
        };
        let (&pointer, inputs) = self.arguments.split_last()?;
        let stored_type = match name {
            "fract" | "modf" | "sincos" => self.result,
            _ => shaped_like(self.result, self.context.int(32)),
        };
        let value = self.map_lanes(stored, inputs, stored_type)?;
        pointer.ty().is_pointer().then(|| self.builder.store(value, pointer))?;
        self.map_lanes(returned, inputs, self.result)
    }

    fn map_lanes(&self, name: &str, inputs: &[Value<'c>], result: Type<'c>) -> Option<Value<'c>> {
        let fits = |ty: Type<'c>| !ty.is_vector() || lane_count(ty) == lane_count(result);
        if result.is_void() || !inputs.iter().all(|input| fits(input.ty())) {
            return None;
        }
        self.assemble(result, |index| {
            let lanes: Vec<_> = inputs.iter().map(|&input| self.lane(input, index)).collect();
            let value = self.call_for_element(name, "", &lanes)?;
            if value.ty().int_bits() != Some(1) {
                return Some(value);
            }
            // Truth is 1 in a scalar and -1 in a vector.
            result.scalar().int_bits()?;
            Some(match result.is_vector() {
                true => self.builder.resize_signed(value, result.scalar()),
                false => self.builder.resize(value, result),
            })
        })
    }

    /// Calls the library's version for the element type. Where `half` has none, `float`'s serves.
    fn call_for_element(&self, name: &str, shape: &str, inputs: &[Value<'c>]) -> Option<Value<'c>> {
        let element = self.element?;
        let direct = self.call_library(&format!("{name}.{element}{shape}"), inputs);
        if direct.is_some() || element != Element::Float(16) {
            return direct;
        }
        let (half, float) = (self.context.f16(), self.context.f32());
        let cast = |opcode, value: Value<'c>, from, to| match value.ty().scalar() == from {
            true => self.builder.cast(opcode, value, shaped_like(value.ty(), to)),
            false => value,
        };
        let wide: Vec<_> =
            inputs.iter().map(|&x| cast(Opcode::LLVMFPExt, x, half, float)).collect();
        let value = self.call_library(&format!("{name}.f32{shape}"), &wide)?;
        Some(cast(Opcode::LLVMFPTrunc, value, float, half))
    }
}
