//! The addresses of a scattered access, as 32-bit indices from one base where that is possible.
//! Those take half the registers and half the arithmetic of pointers.

use anywarp_llvm::{Opcode, Value};

use super::per_lane::{LaneArray, LaneReader};
use super::{Mask, Widener};
use crate::code::Code;
use crate::{LANES, ir};

#[derive(Clone, Copy)]
pub enum Addresses<'c> {
    /// `base + scale * index` bytes, where `indices` is a vector of signed `i32`.
    Indexed {
        base: Value<'c>,
        scale: i64,
        indices: Value<'c>,
    },
    Pointers(Value<'c>),
}

impl<'c> Addresses<'c> {
    /// Gives each inactive lane the address of an active one.
    pub fn all_valid(mut self, code: &Code<'_, 'c>, mask: Mask<'c>) -> Self {
        let (Self::Indexed { indices: vector, .. } | Self::Pointers(vector)) = &mut self;
        if !mask.is_full() {
            let valid =
                LaneArray::holding(code, *vector).get(code, code.lowest_bit(mask.bits(code)));
            *vector = mask.blend(code, *vector, code.splat(valid, LANES));
        }
        self
    }

    pub fn lane_reader<'a>(self, code: &'a Code<'a, 'c>) -> LaneReader<'a, 'c> {
        let (Self::Indexed { indices: vector, .. } | Self::Pointers(vector)) = self;
        let array = (!vector.is_constant()).then(|| LaneArray::holding(code, vector));
        Box::new(move |lane| {
            let entry =
                array.map_or_else(|| code.extract_element(vector, lane), |a| a.reload(code, lane));
            match self {
                Self::Indexed { base, scale, .. } => indexed(code, base, scale, entry),
                Self::Pointers(_) => entry,
            }
        })
    }
}

pub fn indexed<'c>(
    code: &Code<'_, 'c>,
    base: Value<'c>,
    scale: i64,
    index: Value<'c>,
) -> Value<'c> {
    let element = match scale {
        1 | 2 | 4 | 8 => code.int(8 * scale as u32),
        _ => code.int(8).array(scale as u64),
    };
    code.gep(element, base, &[code.resize_signed(index, code.int(64))])
}

impl<'c> Widener<'_, 'c> {
    pub fn addresses(&self, pointer: Value<'c>) -> Addresses<'c> {
        self.indexed_addresses(pointer).unwrap_or_else(|| Addresses::Pointers(self.vector(pointer)))
    }

    fn indexed_addresses(&self, pointer: Value<'c>) -> Option<Addresses<'c>> {
        let code = self.code;
        let (i64, index_type) = (code.int(64), code.int(32).vector(LANES));
        let (mut root, mut constant, mut terms) = (pointer, 0_i64, Vec::new());
        while !self.shape(root).is_uniform() {
            if root.is(Opcode::LLVMGetElementPtr) {
                let (offset, more) = code.module.layout().address_terms(root);
                constant = constant.wrapping_add(offset);
                terms.extend(more.into_iter().filter(|&(_, scale)| scale > 0));
            } else if !root.is(Opcode::LLVMAddrSpaceCast) {
                return None;
            }
            root = root.operand(0);
        }
        let (uniform, varying): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|&(i, _)| self.shape(i).is_uniform());
        let in_bytes = |(index, scale)| {
            code.mul(code.resize_signed(self.scalar(index), i64), i64.constant(scale))
        };
        let start = code.pointer_cast(self.scalar(root), pointer.ty());
        let rest = uniform
            .iter()
            .copied()
            .map(in_bytes)
            .fold(i64.constant(constant), |a, b| code.add(a, b));
        let narrowed = |index: Value<'c>| code.resize_signed(self.vector(index), index_type);

        if let &[(index, scale)] = varying.as_slice()
            && fits_32_bits(index)
        {
            return Some(Addresses::Indexed {
                base: code.add_bytes(start, rest),
                scale,
                indices: narrowed(index),
            });
        }
        if !ir::is_block_local(pointer) {
            let &[(index, scale)] = varying.as_slice() else { return None };
            // An unsigned index is a signed one from the middle of its range.
            let middle = i64.constant(scale.wrapping_shl(31));
            return fits_unsigned(index).then(|| Addresses::Indexed {
                base: code.add_bytes(start, code.add(rest, middle)),
                scale,
                indices: code.xor(narrowed(index), index_type.constant(i32::MIN.into())),
            });
        }
        // `start` may be far from the object, but the address itself is near the arena. Measured from
        // there the offset is small, so wrapping in its terms cancels out.
        let [arena, own] =
            [self.frame.environment.static_shared, start].map(|p| code.pointer_cast(p, i64));
        let to_arena = code.and(code.sub(arena, own), i64.constant(-8));
        let (start, rest) = (code.add_bytes(start, to_arena), code.sub(rest, to_arena));
        let scales = varying.iter().chain(&uniform).map(|&(_, scale)| scale);
        let scale = 1 << scales.fold(constant | 8, |all, scale| all | scale).trailing_zeros();
        let rest = code.resize(
            code.ashr(rest, i64.constant(i64::from(i64::trailing_zeros(scale)))),
            code.int(32),
        );
        let scaled = |&(index, bytes): &(_, i64)| {
            code.mul(narrowed(index), index_type.constant(bytes / scale))
        };
        let indices =
            varying.iter().map(scaled).fold(code.splat(rest, LANES), |a, b| code.add(a, b));
        Some(Addresses::Indexed { base: start, scale, indices })
    }
}

/// Whether an index is known to lie in the range of `i32`.
fn fits_32_bits(index: Value<'_>) -> bool {
    let bits = |value: Value<'_>| value.ty().int_bits().unwrap_or(u32::MAX);
    let constant = || index.operand(1).as_u64();
    match index.opcode() {
        _ if bits(index) <= 32 => true,
        Some(Opcode::LLVMSExt) => bits(index.operand(0)) <= 32,
        Some(Opcode::LLVMZExt) => bits(index.operand(0)) < 32 + u32::from(index.is_non_negative()),
        Some(Opcode::LLVMAnd) => constant().is_some_and(|mask| mask < 1 << 31),
        Some(Opcode::LLVMAShr) => bits(index) == 64 && constant() >= Some(32),
        _ => false,
    }
}

/// Whether an index is known to lie in the range of `u32`.
fn fits_unsigned(index: Value<'_>) -> bool {
    let is_plainly_so = |value: Value<'_>| match value.opcode() {
        Some(Opcode::LLVMZExt) => value.operand(0).ty().int_bits() <= Some(32),
        Some(Opcode::LLVMAnd) => value.operand(1).as_u64().is_some_and(|mask| mask < 1 << 32),
        _ => value.as_u64().is_some_and(|constant| constant < 1 << 32),
    };
    match index.opcode() {
        Some(Opcode::LLVMSelect) => index.operands().into_iter().skip(1).all(is_plainly_so),
        _ => is_plainly_so(index),
    }
}
