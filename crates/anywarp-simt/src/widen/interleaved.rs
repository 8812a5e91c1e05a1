//! Accesses to arrays of small records, such as `float4`, as whole vectors and shuffles.

use anywarp_llvm::{Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::memory::{element_bytes, stride_in_elements};
use super::values::{Wide, concatenate};
use super::{Mask, Widener};
use crate::analysis::shape::Pattern;
use crate::code::Code;
use crate::{LANES, intrinsic, ir};

/// Up to this stride, in elements, whole vectors are moved and shuffled.
const WIDEST_INTERLEAVING: i64 = 8;

/// Accesses to fields of consecutive records, one record per lane, all of one size.
pub struct Group<'c> {
    /// The instruction for each element of the record.
    fields: Vec<Option<Value<'c>>>,
    /// The member for the lowest address, which is field 0.
    first: Value<'c>,
}

impl<'c> Group<'c> {
    pub fn of_one(access: Value<'c>, stride: i64) -> Self {
        Self {
            fields: (0..stride).map(|field| (field == 0).then_some(access)).collect(),
            first: access,
        }
    }

    /// `members` have their offsets in bytes. They must be several different fields of one record.
    fn of_members<T>(members: &[(Value<'c>, T, i64)], stride: i64, bytes: i64) -> Option<Self> {
        let lowest = members.iter().map(|member| member.2).min().filter(|_| members.len() > 1)?;
        let mut fields = vec![None; stride as usize];
        for &(access, _, offset) in members {
            let distance = offset.checked_sub(lowest).filter(|distance| distance % bytes == 0)?;
            let field = fields.get_mut((distance / bytes) as usize)?;
            field.replace(access).is_none().then_some(())?;
        }
        Some(Self { first: fields[0]?, fields })
    }

    /// The type in which the members are moved: their own if they agree, and else an integer.
    fn element_type(&self, code: &Code<'_, 'c>) -> Type<'c> {
        let ty = |access| ir::accessed(access).map(|(_, ty)| ty);
        let agree = self.fields.iter().flatten().all(|&member| ty(member) == ty(self.first));
        let bytes = element_bytes(self.first).unwrap_or(1);
        ty(self.first).filter(|_| agree && bytes > 2).unwrap_or(code.int(8 * bytes))
    }
}

impl<'c> Widener<'_, 'c> {
    /// Finds the runs of loads, or of stores, that move the fields of small records. The group is
    /// given for the instruction at which it is written, and `None` for its other members.
    pub fn interleaved_groups(
        &self,
        instructions: &[Value<'c>],
    ) -> FxHashMap<Value<'c>, Option<Group<'c>>> {
        let mut groups = FxHashMap::default();
        let touches_memory = |i: &Value<'c>| {
            ir::accessed(*i).is_some()
                || i.is(Opcode::LLVMFence)
                || i.is(Opcode::LLVMCall) && !intrinsic::is_lanewise(*i)
        };
        let accesses: Vec<_> = instructions.iter().copied().filter(touches_memory).collect();
        let record_of = |access: Value<'c>| {
            self.field_of(access).map(|(root, _, stride)| (root, stride, element_bytes(access)))
        };
        let same_run = |&a: &Value<'c>, &b: &Value<'c>| {
            a.opcode() == b.opcode()
                && record_of(a).is_some()
                && (a.is(Opcode::LLVMLoad) && record_of(b).is_some()
                    || record_of(a) == record_of(b))
        };
        for run in accesses.chunk_by(same_run) {
            let mut left: Vec<_> =
                run.iter().filter_map(|&a| Some((a, record_of(a)?, self.field_of(a)?.1))).collect();
            while let Some(&(leader, record, _)) = left.first() {
                let (_, stride, Some(bytes)) = record else { break };
                let members: Vec<_> = left.extract_if(.., |member| member.1 == record).collect();
                let Some(group) = Group::of_members(&members, stride, bytes.into()) else {
                    continue;
                };
                let is_load = leader.is(Opcode::LLVMLoad);
                if is_load
                    || self.has_cheap_masks(leader)
                    || group.fields.iter().all(Option::is_some)
                {
                    groups.extend(members.iter().map(|member| (member.0, None)));
                    groups.insert(
                        if is_load { leader } else { members[members.len() - 1].0 },
                        Some(group),
                    );
                }
            }
        }
        groups
    }

    /// For an access that may be to a field: the record's address, the field's offset in bytes, and the
    /// record's size in elements.
    fn field_of(&self, access: Value<'c>) -> Option<(Value<'c>, i64, i64)> {
        let is_move = access.is(Opcode::LLVMLoad) || access.is(Opcode::LLVMStore);
        let (pointer, _) =
            ir::accessed(access).filter(|_| is_move && ir::is_plain_access(access))?;
        let stride = stride_in_elements(access, self.shape(pointer).pattern()?)?;
        let (root, offset) = self.without_constant_offset(pointer);
        (2..=WIDEST_INTERLEAVING).contains(&stride).then_some((root, offset, stride))
    }

    fn without_constant_offset(&self, pointer: Value<'c>) -> (Value<'c>, i64) {
        let terms = pointer
            .is(Opcode::LLVMGetElementPtr)
            .then(|| self.code.module.layout().address_terms(pointer));
        match terms {
            Some((offset, variable)) if variable.is_empty() => {
                let (root, inner) = self.without_constant_offset(pointer.operand(0));
                (root, inner.wrapping_add(offset))
            }
            _ => (pointer, 0),
        }
    }

    /// Returns what the members have loaded.
    pub fn access_group(&self, group: &Group<'c>, mask: Mask<'c>) -> Vec<(Value<'c>, Wide<'c>)> {
        let (root, _) = self.record_start(group);
        let members = || group.fields.iter().copied().flatten();
        let is_load = members().all(|member| member.is(Opcode::LLVMLoad));
        let scattered = || {
            let code = self.code;
            let each = |member: Value<'c>| {
                let offset = self.field_of(member).map_or(0, |(_, offset, _)| offset);
                let operands = if is_load { vec![root] } else { vec![root, member.operand(0)] };
                let access = |operands: &[Value<'c>]| {
                    let address = code.add_constant_bytes(operands[0], offset);
                    self.copy_with(member, &[&operands[1..], &[address]].concat())
                };
                self.map_lanes(&operands, member.ty(), mask, access).leaves
            };
            members().flat_map(each).collect()
        };
        let whole =
            || if is_load { self.load_fields(group, mask) } else { self.store_fields(group, mask) };
        members()
            .zip(self.if_pattern_holds(root, whole, scattered).into_iter().map(Wide::varying))
            .collect()
    }

    /// The pointer that all members are a constant from, and the first field's distance from it. A later
    /// member's own address may not have been computed yet.
    fn record_start(&self, group: &Group<'c>) -> (Value<'c>, i64) {
        let first = group.first;
        self.without_constant_offset(first.operand(first.is(Opcode::LLVMStore).into()))
    }

    /// For each piece: its address, and for each element there, the lane that owns it.
    fn pieces(&self, group: &Group<'c>) -> Vec<(Value<'c>, Vec<u32>)> {
        let (root, offset) = self.record_start(group);
        let pattern = self.shape(root).pattern().unwrap_or(Pattern::UNIFORM);
        let stride = group.fields.len() as u32;
        let of_piece = |first: u32| {
            let address = self.code.add_constant_bytes(self.in_lane(root, first), offset);
            (address, (0..pattern.piece * stride).map(|element| first + element / stride).collect())
        };
        pattern.first_lanes().map(of_piece).collect()
    }

    /// The elements of a piece that the active lanes' members access.
    fn accessed_elements(&self, group: &Group<'c>, owners: Vec<u32>, mask: Mask<'c>) -> Mask<'c> {
        let is_member = group
            .fields
            .iter()
            .cycle()
            .map(|field| self.code.context().const_bool(field.is_some()));
        let is_member = Value::constant_vector(&Vec::from_iter(is_member.take(owners.len())));
        mask.select_lanes(self.code, owners).and(self.code, is_member)
    }

    /// Returns a vector for each member, in field order.
    pub fn load_fields(&self, group: &Group<'c>, mask: Mask<'c>) -> Vec<Value<'c>> {
        let (code, first, stride) = (self.code, group.first, group.fields.len() as u32);
        let ty = group.element_type(code);
        let unused_tail =
            group.fields.iter().rev().take_while(|field| field.is_none()).count() as u32;
        // The gaps between a full warp's fields can be read, but not what follows the last one. So the
        // second half of a piece is read from a little earlier.
        let of_full_piece = |(address, owners): (Value<'c>, Vec<u32>)| {
            let (count, half) = (owners.len() as u32, owners.len() as u32 / 2);
            let load = |start: u32, length: u32| {
                let address = code.gep(ty, address, &[code.context().const_i64(start.into())]);
                self.load_contiguous(
                    first,
                    ty,
                    address,
                    Mask(code.int(1).vector(length).all_ones()),
                )
            };
            if unused_tail == 0 {
                return load(0, count);
            }
            let source =
                |e: u32| Some(if e < half { e } else { e + unused_tail }).filter(|&e| e < count);
            code.shuffle(load(0, half), load(half - unused_tail, half), (0..count).map(source))
        };
        let of_partial_piece = |(address, owners)| {
            self.load_contiguous(first, ty, address, self.accessed_elements(group, owners, mask))
        };
        let read = |of_piece: &dyn Fn((Value<'c>, Vec<u32>)) -> Value<'c>| {
            let all =
                concatenate(code, &Vec::from_iter(self.pieces(group).into_iter().map(of_piece)));
            let of_field = |(field, member): (u32, &Option<Value<'c>>)| {
                let ty = member.as_ref()?.ty().vector(LANES);
                Some(reinterpret(
                    code,
                    code.permute(all, (0..LANES).map(|lane| lane * stride + field)),
                    ty,
                ))
            };
            (0..).zip(&group.fields).filter_map(of_field).collect()
        };
        if mask.is_full() {
            read(&of_full_piece)
        } else if stride == 1 || self.has_masked_moves(first) {
            read(&of_partial_piece)
        } else {
            code.if_likely(mask.all(code), || read(&of_full_piece), || read(&of_partial_piece))
        }
    }

    /// Returns nothing, in the form that a load's counterpart has.
    pub fn store_fields(&self, group: &Group<'c>, mask: Mask<'c>) -> Vec<Value<'c>> {
        let (code, stride) = (self.code, group.fields.len() as u32);
        let ty = group.element_type(code).vector(LANES);
        let value = |field: &Option<Value<'c>>| {
            field.map_or(ty.poison(), |store| reinterpret(code, self.vector(store.operand(0)), ty))
        };
        // The gaps are masked off, and repeat the first field. Were they poison, LLVM would take the
        // shuffle for a zero extension, of which it cannot select some for AVX-512.
        let filler = group.fields.iter().position(Option::is_some).unwrap_or(0) as u32;
        let filled = |field: u32| group.fields[field as usize].map_or(filler, |_| field);
        let all = concatenate(code, &Vec::from_iter(group.fields.iter().map(value)));
        for (address, owners) in self.pieces(group) {
            let sources =
                (0..).zip(&owners).map(|(element, lane)| filled(element % stride) * LANES + lane);
            let elements = code.permute(all, sources);
            self.store_contiguous(
                group.first,
                elements,
                address,
                self.accessed_elements(group, owners, mask),
            );
        }
        Vec::new()
    }
}

/// Between vectors whose elements have the same size.
fn reinterpret<'c>(code: &Code<'_, 'c>, vector: Value<'c>, to: Type<'c>) -> Value<'c> {
    match (vector.ty().scalar().is_pointer(), to.scalar().is_pointer()) {
        (true, _) => code.pointer_cast(vector, to),
        (false, true) => code.cast(Opcode::LLVMIntToPtr, vector, to),
        (false, false) => code.bitcast(vector, to),
    }
}
