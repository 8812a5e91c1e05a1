//! Accesses to neighbouring fields of a record whose address is scattered.
//!
//! Each lane moves its record at once, and shuffles within 128-bit registers turn records into fields.

use anywarp_llvm::{Opcode, Value};

use super::fields::{RECORD_BYTES, fields_of, join_fields, records_of, reinterpret, split_fields};
use super::interleaved::Group;
use super::memory::element_bytes;
use super::per_lane::LaneArray;
use super::values::concatenate;
use super::{Mask, Widener};
use crate::LANES;

impl<'c> Group<'c> {
    /// Cuts accesses of one size, in the order of their offsets in bytes, into records of a power of two of bytes.
    pub fn records(members: &[(Value<'c>, i64)]) -> Vec<Self> {
        let (mut records, mut rest) = (Vec::new(), members);
        while let Some(&(first, start)) = rest.first() {
            let bytes = element_bytes(first).unwrap_or(RECORD_BYTES);
            let of_first = |count: usize| {
                let end = rest.get(count - 1)?.1.checked_sub(start)?.checked_add(bytes.into())?;
                let end = u32::try_from(end).ok().filter(|&end| end <= RECORD_BYTES)?;
                let size = end.next_power_of_two();
                let group = Self::of_members(&rest[..count], (size / bytes).into())?;
                // What follows the last field of an aligned record lies in the same page.
                let is_safe = match first.is(Opcode::LLVMLoad) {
                    true => end == size || first.alignment() >= size,
                    false => group.is_complete(),
                };
                is_safe.then_some((count, group))
            };
            let found = (2..=(RECORD_BYTES / bytes) as usize).rev().find_map(of_first);
            rest = &rest[found.as_ref().map_or(1, |&(count, _)| count)..];
            records.extend(found.map(|(_, group)| Self { is_scattered: true, ..group }));
        }
        records
    }
}

impl<'c> Widener<'_, 'c> {
    /// Returns what [`Self::access_consecutive`] does.
    pub fn access_scattered(&self, group: &Group<'c>, mask: Mask<'c>) -> Vec<Value<'c>> {
        if group.first.is(Opcode::LLVMLoad) {
            return self.gather_records(group, mask);
        }
        self.scatter_records(group, mask);
        Vec::new()
    }

    fn gather_records(&self, group: &Group<'c>, mask: Mask<'c>) -> Vec<Value<'c>> {
        let (code, count) = (self.code, group.fields.len() as u32);
        let (root, offset) = self.record_start(group);
        let (element, bytes) = (group.element_type(code), group.bytes());
        let ty = if bytes < RECORD_BYTES { code.int(8 * bytes) } else { element.vector(count) };
        let load = |address| code.load_aligned(ty, code.add_constant_bytes(address, offset), 1);
        let records = self.valid_addresses(root, mask).map(load);
        let (fields, all) = if bytes < RECORD_BYTES {
            let all = super::gather::assemble(code, ty, records);
            let all = code.bitcast(all, element.vector(count * LANES));
            (split_fields(code, all, count), all)
        } else {
            let records = Vec::from_iter(records);
            (fields_of(code, &records), concatenate(code, &records))
        };
        let typed = |(field, member): (_, &Option<Value<'c>>)| {
            Some(reinterpret(code, field, member.as_ref()?.ty().vector(LANES)))
        };
        let fields = fields.into_iter().zip(&group.fields).filter_map(typed);
        fields.chain(group.gives_records().then_some(all)).collect()
    }

    fn scatter_records(&self, group: &Group<'c>, mask: Mask<'c>) {
        let (code, count) = (self.code, group.fields.len() as u32);
        let (root, offset) = self.record_start(group);
        let (fields, element) = (self.stored_fields(group), group.element_type(code));
        let all = self.computed_records(group).unwrap_or_else(|| match group.fills_register() {
            true => concatenate(code, &records_of(code, fields)),
            false => join_fields(code, &fields),
        });
        let (records, address_of) = (LaneArray::holding(code, all), self.lane_reader(root));
        self.for_each_lane(mask, |lane| {
            let ty = element.vector(count);
            let from = code.gep(ty, records.start(), &[code.resize(lane, code.int(64))]);
            let to = code.add_constant_bytes(address_of(lane), offset);
            code.store_aligned(code.load_aligned(ty, from, 1), to, 1);
        });
    }
}
