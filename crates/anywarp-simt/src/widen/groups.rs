//! Finds the loads, or the stores, of a block that move several fields of one record.

use anywarp_llvm::{Opcode, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::Widener;
use super::interleaved::Group;
use super::memory::element_bytes;
use crate::analysis::guess::Guess;
use crate::{intrinsic, ir};

/// Up to this stride, in elements, whole vectors are moved and shuffled.
const WIDEST_INTERLEAVING: i64 = 8;

/// A root must be near its fields, since an address in the arena is narrowed to 32 bits.
const FARTHEST_FIELD: u64 = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Record<'c> {
    /// The pointer that each field is a constant from.
    root: Value<'c>,
    field_bytes: u32,
    /// Its size in fields, if the lanes' records are consecutive or likely to be.
    stride: Option<i64>,
}

/// With the record that it may be a field of, and its offset there in bytes.
type Access<'c> = (Value<'c>, Option<(Record<'c>, i64)>);

impl<'c> Widener<'_, 'c> {
    /// A group is given for the instruction at which it is written, and `None` for its other members.
    pub fn groups(&self, instructions: &[Value<'c>]) -> FxHashMap<Value<'c>, Option<Group<'c>>> {
        let touches_memory = |i: &Value<'c>| {
            ir::accessed(*i).is_some()
                || i.is(Opcode::LLVMFence)
                || i.is(Opcode::LLVMCall) && !intrinsic::is_lanewise(*i)
        };
        let accesses = instructions.iter().copied().filter(touches_memory);
        let accesses = Vec::from_iter(accesses.map(|it| (it, Place::of(it))));
        let mut groups = FxHashMap::default();
        for place in [Place::Local, Place::Buffer, Place::Unknown] {
            let ordered = accesses.iter().filter(|(_, other)| place.may_overlap(*other));
            let with_field = |&(it, own)| (it, (own == place).then(|| self.field_of(it)).flatten());
            self.find_groups(&Vec::from_iter(ordered.map(with_field)), &mut groups);
        }
        groups
    }

    fn find_groups(
        &self,
        accesses: &[Access<'c>],
        groups: &mut FxHashMap<Value<'c>, Option<Group<'c>>>,
    ) {
        // Loads may pass each other. Stores may do so only within one record.
        let reads = |it: Value<'c>| it.is(Opcode::LLVMLoad) && ir::is_plain_access(it);
        let same_run = |&(a, of_a): &Access<'c>, &(b, of_b): &Access<'c>| {
            let is_one_record = of_a.zip(of_b).is_some_and(|(a, b)| a.0 == b.0);
            reads(a) && reads(b) || a.opcode() == b.opcode() && is_one_record
        };
        for run in accesses.chunk_by(same_run) {
            let mut left = Vec::from_iter(run.iter().filter_map(|&(it, field)| Some((it, field?))));
            while let Some(&(_, (record, _))) = left.first() {
                let members = left.extract_if(.., |(_, (other, _))| *other == record);
                let members = Vec::from_iter(members.map(|(it, (_, offset))| (it, offset)));
                for group in self.cut(record, &members) {
                    let mut own = members.iter().map(|it| it.0).filter(|&it| group.has(it));
                    let place = if reads(group.first) { own.next() } else { own.next_back() };
                    groups.extend(own.map(|member| (member, None)));
                    groups.extend(place.map(|place| (place, Some(group))));
                }
            }
        }
    }

    fn cut(&self, record: Record<'c>, members: &[(Value<'c>, i64)]) -> Vec<Group<'c>> {
        let is_load = members[0].0.is(Opcode::LLVMLoad);
        let mut members = members.to_vec();
        members.sort_by_key(|&(_, offset)| offset);
        let overlap = |pair: &[(_, i64)]| pair[1].1.abs_diff(pair[0].1) < record.field_bytes.into();
        if !is_load && members.windows(2).any(overlap) {
            return Vec::new();
        }
        let Some(stride) = record.stride else {
            let mut records = Group::records(&members);
            records.retain(|_| self.can_afford_gather());
            return records;
        };
        let (mut groups, mut rest) = (Vec::new(), &members[..]);
        let bytes = stride.unsigned_abs() * u64::from(record.field_bytes);
        while let Some(&(_, start)) = rest.first() {
            let count = rest.partition_point(|&(_, offset)| offset.abs_diff(start) < bytes);
            groups.extend(Group::of_members(&rest[..count], stride).filter(|_| count > 1));
            rest = &rest[count..];
        }
        groups.retain(|it| is_load || self.has_cheap_masks(it.first) || it.is_complete());
        groups
    }

    /// For an access that may be to a field: the record, and the field's offset in bytes.
    fn field_of(&self, access: Value<'c>) -> Option<(Record<'c>, i64)> {
        let (pointer, ty) = ir::accessed(access).filter(|_| is_move(access))?;
        let (root, offset) = self.without_constant_offset(pointer);
        let field_bytes = element_bytes(access)?;
        let bytes = i64::from(field_bytes);
        let stride = match self.guess(root) {
            Guess::Stride(stride) if (-bytes..=bytes).contains(&stride) => return None,
            Guess::Stride(stride) if stride % bytes == 0 => {
                Some(stride / bytes).filter(|stride| (2..=WIDEST_INTERLEAVING).contains(stride))
            }
            _ => None,
        };
        (stride.is_some() || !ty.is_pointer())
            .then_some((Record { root, field_bytes, stride }, offset))
    }

    pub fn guess(&self, value: Value<'c>) -> Guess {
        self.guesses.borrow_mut().of(
            value,
            &self.region.divergence.shapes,
            self.code.module.layout(),
        )
    }

    pub fn without_constant_offset(&self, mut pointer: Value<'c>) -> (Value<'c>, i64) {
        let mut total = 0_i64;
        while pointer.is(Opcode::LLVMGetElementPtr)
            && let (offset, variable) = self.code.module.layout().address_terms(pointer)
            && variable.is_empty()
            && total.saturating_add(offset).unsigned_abs() <= FARTHEST_FIELD
        {
            (pointer, total) = (pointer.operand(0), total + offset);
        }
        (pointer, total)
    }
}

fn is_move(access: Value<'_>) -> bool {
    (access.is(Opcode::LLVMLoad) || access.is(Opcode::LLVMStore)) && ir::is_plain_access(access)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Shared or private memory.
    Local,
    /// What a parameter of the kernel points to.
    Buffer,
    Unknown,
}

impl Place {
    fn of(access: Value<'_>) -> Self {
        let Some((mut pointer, _)) = ir::accessed(access).filter(|_| is_move(access)) else {
            return Self::Unknown;
        };
        if ir::is_block_local(pointer) {
            return Self::Local;
        }
        while pointer.is(Opcode::LLVMGetElementPtr) || pointer.is(Opcode::LLVMAddrSpaceCast) {
            pointer = pointer.operand(0);
        }
        if pointer.kind() == ValueKind::LLVMArgumentValueKind {
            Self::Buffer
        } else {
            Self::Unknown
        }
    }

    fn may_overlap(self, other: Self) -> bool {
        self == other || self == Self::Unknown || other == Self::Unknown
    }
}
