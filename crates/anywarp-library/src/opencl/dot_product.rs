//! `cl_khr_integer_dot_product`.

use anywarp_llvm::Value;

use super::Definition;

impl<'c> Definition<'_, 'c> {
    pub(super) fn integer_dot_product(&self) -> Option<Value<'c>> {
        let (builder, word) = (&self.builder, self.context.int(32));
        let bytes = self.context.int(8).vector(4);
        let (is_signed, factor_type) = match self.name.split_once("_4x8packed_") {
            Some((_, signs)) => ([0, 1].map(|at| signs.as_bytes().get(at) == Some(&b's')), word),
            None => {
                // A second vector that is spelt out is of the other type.
                let (first, differs) = (self.element?.is_signed(), self.parameters.matches("Dv4_"));
                ([first, first != (differs.count() > 1)], bytes)
            }
        };
        let (&factors, rest) = self.arguments.split_first_chunk::<2>()?;
        factors.iter().all(|factor| factor.ty() == factor_type).then_some(())?;
        let byte = |factor: usize, index: u32| {
            let byte = match factor_type == word {
                true => builder.lshr(factors[factor], self.word(8 * i64::from(index))),
                false => self.lane(factors[factor], index),
            };
            match (builder.resize(byte, bytes.scalar()), is_signed[factor]) {
                (byte, true) => builder.resize_signed(byte, word),
                (byte, false) => builder.resize(byte, word),
            }
        };
        let products = (0..4).map(|index| builder.mul(byte(0, index), byte(1, index)));
        let sum = products.reduce(|left, right| builder.add(left, right))?;
        match (rest, self.name.starts_with("dot_acc_sat")) {
            ([], false) => Some(sum),
            (&[start], true) if start.ty() == word => {
                let name = if is_signed == [false; 2] { "llvm.uadd.sat" } else { "llvm.sadd.sat" };
                Some(self.call_intrinsic(name, &[word], &[sum, start]))
            }
            _ => None,
        }
    }
}
