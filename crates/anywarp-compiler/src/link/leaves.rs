//! Compares types in memory by the scalars that they hold, however those are grouped.
//!
//! clang gives a variable the type of its initialiser, in which bit-fields and padding are bytes
//! and a union is its initialised member. So bytes and unions agree with anything.

use anywarp_llvm::{Module, Type};
use anywarp_simt::portable::is_struct;

/// How many parts of each type are looked at, and how many elements of each array.
const MOST_PARTS: usize = 1 << 14;
const MOST_ELEMENTS: u64 = 16;

/// Whether no scalar of one type overlaps a different scalar of the other.
pub(super) fn agree<'c>(module: &Module<'c>, a: Type<'c>, b: Type<'c>) -> bool {
    !a.is_sized() || !b.is_sized() || (is_within(module, a, b) && is_within(module, b, a))
}

fn is_within<'c>(module: &Module<'c>, ty: Type<'c>, other: Type<'c>) -> bool {
    let mut pending = vec![(0, ty)];
    for _ in 0..MOST_PARTS {
        let Some((offset, ty)) = pending.pop() else { break };
        if is_untyped(ty) {
            continue;
        }
        if let Some(count) = ty.member_count() {
            let count = if is_struct(ty) { count } else { count.min(MOST_ELEMENTS) };
            let member = |i| (member_offset(module, ty, i).saturating_add(offset), ty.member(i));
            pending.extend((0..count).rev().map(member));
        } else if let Some((inside, theirs)) = scalar_at(module, other, offset)
            && (inside != 0 || (ty != theirs && !(ty.is_pointer() && theirs.is_pointer())))
        {
            return false;
        }
    }
    true
}

/// The scalar that covers `offset`, and how far into it that is.
fn scalar_at<'c>(
    module: &Module<'c>,
    mut ty: Type<'c>,
    mut offset: u64,
) -> Option<(u64, Type<'c>)> {
    while offset < module.layout().size_of(ty) && !is_untyped(ty) {
        let Some(count) = ty.member_count() else { return Some((offset, ty)) };
        let index = match is_struct(ty) {
            true => (0..count).rfind(|&index| member_offset(module, ty, index) <= offset)?,
            false => offset.checked_div(member_offset(module, ty, 1)).filter(|&it| it < count)?,
        };
        (offset, ty) = (offset - member_offset(module, ty, index), ty.member(index));
    }
    None
}

fn member_offset(module: &Module<'_>, ty: Type<'_>, index: u64) -> u64 {
    match is_struct(ty) {
        true => module.layout().offset_of(ty, index),
        false => module.layout().size_of(ty.member(0)).saturating_mul(index),
    }
}

fn is_untyped(ty: Type<'_>) -> bool {
    let is_union = || ty.to_string().trim_start_matches(['%', '"']).starts_with("union.");
    ty.int_bits().is_some_and(|bits| bits <= 8) || (is_struct(ty) && is_union())
}
