//! The forms in which a warp holds a scalar value, and conversions between them.

use anywarp_llvm::{Type, Value};

use super::Widener;
use super::foresight::Foresight;
use crate::analysis::shape::{Pattern, Shape};
use crate::code::Code;
use crate::{LANES, ir};

/// Which fields are set follows from the value's [`Shape`].
#[derive(Clone, Default)]
pub struct Wide<'c> {
    /// If patterned: the value in the first lane of each piece.
    pub bases: Vec<Value<'c>>,
    /// If the pattern is not certain: an `i1`, never poison, that says whether it holds.
    pub holds: Option<Value<'c>>,
    /// Unless the pattern is certain: one vector for each scalar of the type.
    pub leaves: Vec<Value<'c>>,
    pub foresight: Foresight<'c>,
}

/// A phi, and the parts of its value on one edge.
pub type PhiParts<'c> = (Value<'c>, Vec<Value<'c>>);

impl<'c> Wide<'c> {
    pub fn uniform(value: Value<'c>) -> Self {
        Self::from_bases(vec![value])
    }

    pub fn varying(vector: Value<'c>) -> Self {
        Self::from_leaves(vec![vector])
    }

    pub fn from_bases(bases: Vec<Value<'c>>) -> Self {
        Self { bases, ..Self::default() }
    }

    pub fn from_leaves(leaves: Vec<Value<'c>>) -> Self {
        Self { leaves, ..Self::default() }
    }

    /// The types of the parts in which a value is kept in a variable or slot.
    pub fn part_types(code: &Code<'_, 'c>, ty: Type<'c>, shape: Shape) -> Vec<Type<'c>> {
        let mut types = vec![ty; shape.pattern().map_or(0, Pattern::piece_count)];
        if shape.certain_pattern().is_none() {
            types.extend(shape.pattern().map(|_| code.int(1)));
            types.extend(ir::leaf_types(ty).into_iter().map(|leaf| leaf.vector(LANES)));
        }
        types
    }

    pub fn from_parts(shape: Shape, parts: Vec<Value<'c>>) -> Self {
        let mut parts = parts.into_iter();
        let bases = parts.by_ref().take(shape.pattern().map_or(0, Pattern::piece_count)).collect();
        let holds = shape.pattern().filter(|pattern| !pattern.certain).and_then(|_| parts.next());
        Self { bases, holds, leaves: parts.collect(), ..Self::default() }
    }
}

/// The scalars of an aggregate or vector, in order.
pub fn take_apart<'c>(code: &Code<'_, 'c>, value: Value<'c>) -> Vec<Value<'c>> {
    let Some(count) = value.ty().member_count() else { return vec![value] };
    let member = |index| match value.ty().is_vector() {
        true => code.extract_element(value, code.i32(index)),
        false => code.extract_value(value, index),
    };
    (0..count as u32).flat_map(|index| take_apart(code, member(index))).collect()
}

pub fn put_together<'c>(
    code: &Code<'_, 'c>,
    ty: Type<'c>,
    scalars: &mut dyn Iterator<Item = Value<'c>>,
) -> Value<'c> {
    let Some(count) = ty.member_count() else { return scalars.next().unwrap_or(ty.poison()) };
    (0..count).fold(ty.poison(), |whole, index| {
        let member = put_together(code, ty.member(index), scalars);
        match ty.is_vector() {
            true => code.insert_element(whole, member, code.i32(index as u32)),
            false => code.insert_value(whole, member, index as u32),
        }
    })
}

/// Joins vectors of one type end to end.
pub fn concatenate<'c>(code: &Code<'_, 'c>, vectors: &[Value<'c>]) -> Value<'c> {
    if let [only] = vectors {
        return *only;
    }
    let (left, right) = vectors.split_at(vectors.len().div_ceil(2));
    let (left, mut right) = (concatenate(code, left), concatenate(code, right));
    let (first, second) = (ir::length(left), ir::length(right));
    if second < first {
        right = code.shuffle(right, right, (0..first).map(|lane| (lane < second).then_some(lane)));
    }
    code.shuffle(left, right, (0..first + second).map(Some))
}

/// A constant vector of `ty` with `value(lane)` in each lane.
pub fn lane_constants<'c>(ty: Type<'c>, value: impl Fn(i64) -> i64) -> Value<'c> {
    Value::constant_vector(&Vec::from_iter((0..LANES).map(|lane| ty.constant(value(lane.into())))))
}

impl<'c> Widener<'_, 'c> {
    pub fn wide(&self, value: Value<'c>) -> Wide<'c> {
        self.values.get(&value).cloned().unwrap_or_else(|| Wide::uniform(value))
    }

    /// A uniform value.
    pub fn scalar(&self, value: Value<'c>) -> Value<'c> {
        self.in_lane(value, 0)
    }

    /// What the pattern of `value` gives for a lane.
    pub fn in_lane(&self, value: Value<'c>, lane: u32) -> Value<'c> {
        let (Some(wide), Some(pattern)) = (self.values.get(&value), self.shape(value).pattern())
        else {
            return value;
        };
        let base = wide.bases[(lane / pattern.piece) as usize];
        match pattern.stride.wrapping_mul((lane % pattern.piece).into()) {
            0 => base,
            offset if base.ty().is_pointer() => self.code.add_constant_bytes(base, offset),
            offset => self.code.add(base, base.ty().constant(offset)),
        }
    }

    /// Whether the patterns of all `values` hold; `None` if that is certain.
    pub fn all_hold(&self, values: &[Value<'c>]) -> Option<Value<'c>> {
        let flags = values.iter().filter_map(|value| self.values.get(value)?.holds);
        flags.reduce(|a, b| self.code.and(a, b))
    }

    /// All lanes of a value of scalar type.
    pub fn vector(&self, value: Value<'c>) -> Value<'c> {
        self.leaves(value)[0]
    }

    pub fn leaves(&self, value: Value<'c>) -> Vec<Value<'c>> {
        let (code, wide) = (self.code, self.wide(value));
        match self.shape(value).certain_pattern() {
            None => wide.leaves,
            Some(_) if self.shape(value).is_uniform() => {
                take_apart(code, wide.bases[0]).into_iter().map(|s| code.splat(s, LANES)).collect()
            }
            Some(pattern) => vec![self.spread(pattern, &wide.bases)],
        }
    }

    /// The vector that a pattern with these bases describes.
    pub fn spread(&self, pattern: Pattern, bases: &[Value<'c>]) -> Value<'c> {
        let code = self.code;
        let firsts = match bases.iter().all(|&base| base == bases[0]) {
            true => code.splat(bases[0], LANES),
            false => concatenate(
                code,
                &Vec::from_iter(bases.iter().map(|&b| code.splat(b, pattern.piece))),
            ),
        };
        let offset = |lane: i64| pattern.stride.wrapping_mul(lane % i64::from(pattern.piece));
        match bases[0].ty() {
            _ if pattern.stride == 0 => firsts,
            ty if ty.is_pointer() => code.add_bytes(firsts, lane_constants(code.int(64), offset)),
            ty => code.add(firsts, lane_constants(ty, offset)),
        }
    }

    /// `value` as the parts of `shape`, which is its own or a weaker one.
    pub fn parts(&self, value: Value<'c>, shape: Shape) -> Vec<Value<'c>> {
        let first_lanes = shape.pattern().into_iter().flat_map(Pattern::first_lanes);
        let mut parts: Vec<_> = first_lanes.map(|lane| self.in_lane(value, lane)).collect();
        if shape.certain_pattern().is_none() {
            let holds = self.all_hold(&[value]).unwrap_or(self.code.context().const_bool(true));
            parts.extend(shape.pattern().map(|_| holds));
            parts.extend(self.leaves(value));
        }
        parts
    }

    /// Copies an instruction whose operands are all uniform.
    pub fn copy_uniform(&self, instruction: Value<'c>) -> Value<'c> {
        let operands =
            ir::data_operands(instruction).into_iter().map(|operand| self.scalar(operand));
        self.copy_with(instruction, &Vec::from_iter(operands))
    }

    pub fn copy_with(&self, instruction: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        let copy = instruction.clone_instruction();
        (0..).zip(operands).for_each(|(index, &operand)| copy.set_operand(index, operand));
        self.code.insert(copy)
    }
}
