//! Accesses to arrays of small records, such as `float4`, as whole vectors and shuffles.

use anywarp_llvm::{Opcode, Type, Value};

use super::fields::{
    RECORD_BYTES, fields_of, join_fields, pick_field, records_of, reinterpret, split_fields,
};
use super::fieldwise::LoadedField;
use super::memory::element_bytes;
use super::values::{Wide, concatenate};
use super::{Mask, Widener};
use crate::code::Code;
use crate::remarks::Slowness;
use crate::{LANES, ir};

/// Accesses to fields of one record per lane, all of one size.
pub struct Group<'c> {
    /// The instruction for each element of the record.
    pub fields: Vec<Option<Value<'c>>>,
    /// The member for the lowest address, which is field 0.
    pub first: Value<'c>,
    /// Otherwise the lanes' records are consecutive, or likely to be.
    pub is_scattered: bool,
}

impl<'c> Group<'c> {
    pub fn of_one(access: Value<'c>, stride: i64) -> Self {
        let fields = (0..stride).map(|field| (field == 0).then_some(access)).collect();
        Self { fields, first: access, is_scattered: false }
    }

    /// `members` have their offsets in bytes. They must be different fields of one record.
    pub fn of_members(members: &[(Value<'c>, i64)], stride: i64) -> Option<Self> {
        let lowest = members.iter().map(|&(_, offset)| offset).min()?;
        let bytes = i64::from(element_bytes(members[0].0)?);
        let mut fields = vec![None; stride as usize];
        for &(access, offset) in members {
            let distance = offset.checked_sub(lowest).filter(|distance| distance % bytes == 0)?;
            let field = fields.get_mut((distance / bytes) as usize)?;
            field.replace(access).is_none().then_some(())?;
        }
        Some(Self { first: fields[0]?, fields, is_scattered: false })
    }

    fn members(&self) -> impl Iterator<Item = Value<'c>> {
        self.fields.iter().copied().flatten()
    }

    pub fn has(&self, access: Value<'c>) -> bool {
        self.fields.contains(&Some(access))
    }

    fn has_pointers(&self) -> bool {
        self.members().filter_map(ir::accessed).any(|(_, ty)| ty.is_pointer())
    }

    pub fn is_complete(&self) -> bool {
        self.fields.iter().all(Option::is_some)
    }

    /// Whether the vectors of its fields are followed by one of the whole records.
    pub fn gives_records(&self) -> bool {
        self.first.is(Opcode::LLVMLoad) && self.fields.len() > 1 && self.is_complete()
    }

    /// Whether each lane's record is best moved by itself, and transposed with its neighbours'.
    pub fn fills_register(&self) -> bool {
        self.bytes() == RECORD_BYTES && self.is_complete()
    }

    /// The record's size.
    pub fn bytes(&self) -> u32 {
        element_bytes(self.first).unwrap_or(1) * self.fields.len() as u32
    }

    /// The type in which the members are moved: their own if they agree, and else an integer.
    pub fn element_type(&self, code: &Code<'_, 'c>) -> Type<'c> {
        let ty = |access| ir::accessed(access).map(|(_, ty)| ty);
        let agree = self.members().all(|member| ty(member) == ty(self.first));
        let bytes = element_bytes(self.first).unwrap_or(1);
        ty(self.first).filter(|_| agree && bytes > 2).unwrap_or(code.int(8 * bytes))
    }
}

impl<'c> Widener<'_, 'c> {
    pub fn access_group(&mut self, group: &Group<'c>, mask: Mask<'c>) {
        let mut loaded = match group.is_scattered {
            true => {
                let is_load = group.first.is(Opcode::LLVMLoad);
                self.remark(
                    group.first,
                    if is_load { Slowness::Gather } else { Slowness::Scatter },
                );
                self.access_scattered(group, mask)
            }
            false => self.access_consecutive(group, mask),
        };
        let (records, count) = (loaded.pop_if(|_| group.gives_records()), group.fields.len());
        for (field, (member, vector)) in group.members().zip(loaded).enumerate() {
            self.values.insert(member, Wide::varying(vector));
            self.loaded_fields.remove(&member);
            let whole = records.map(|records| (member, LoadedField { records, field, count }));
            self.loaded_fields.extend(whole);
        }
    }

    /// Returns a vector for each member that loads, in field order.
    pub fn access_consecutive(&self, group: &Group<'c>, mask: Mask<'c>) -> Vec<Value<'c>> {
        let (code, (root, start)) = (self.code, self.record_start(group));
        let is_load = group.first.is(Opcode::LLVMLoad);
        let each = |member: Value<'c>| {
            let (_, offset) = self.without_constant_offset(member.operand((!is_load).into()));
            let operands = if is_load { vec![root] } else { vec![root, member.operand(0)] };
            let access = |operands: &[Value<'c>]| {
                let address = code.add_constant_bytes(operands[0], offset);
                self.copy_with(member, &[&operands[1..], &[address]].concat())
            };
            self.map_lanes(&operands, member.ty(), mask, access).leaves
        };
        let one_by_one = || {
            let mut fields = Vec::from_iter(group.members().flat_map(each));
            if group.gives_records() {
                let ty = group.element_type(code).vector(LANES);
                let moved = Vec::from_iter(fields.iter().map(|&it| reinterpret(code, it, ty)));
                fields.push(join_fields(code, &moved));
            }
            fields
        };
        let whole = |roots: &[Value<'c>]| {
            let starts = Vec::from_iter(roots.iter().map(|&it| code.add_constant_bytes(it, start)));
            self.prefetch(group.first, &starts, group.bytes() * LANES / starts.len() as u32);
            match is_load {
                true => self.load_fields(group, &starts, mask),
                false => self.store_fields(group, &starts, mask),
            }
        };
        if let Some(pattern) = self.shape(root).pattern() {
            let roots = Vec::from_iter(pattern.first_lanes().map(|lane| self.in_lane(root, lane)));
            return self.if_pattern_holds(root, || whole(&roots), one_by_one);
        }
        let scattered = || match group.members().count() {
            1 if is_load => vec![self.gather(group.first, mask)],
            _ if group.bytes().is_power_of_two()
                && group.bytes() <= RECORD_BYTES
                && group.is_complete()
                && !group.has_pointers() =>
            {
                self.access_scattered(group, mask)
            }
            _ => one_by_one(),
        };
        self.if_consecutive(group.first, root, group.bytes(), mask, whole, scattered)
    }

    /// The pointer that all members are a constant from, and the first field's distance from it. A later
    /// member's own address may not have been computed yet.
    pub fn record_start(&self, group: &Group<'c>) -> (Value<'c>, i64) {
        let first = group.first;
        self.without_constant_offset(first.operand(first.is(Opcode::LLVMStore).into()))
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

    fn load_fields(
        &self,
        group: &Group<'c>,
        starts: &[Value<'c>],
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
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
            let all = concatenate(code, &Vec::from_iter(pieces(starts, stride).map(of_piece)));
            let typed = |(field, member): (_, &Option<Value<'c>>)| {
                Some(reinterpret(code, field, member.as_ref()?.ty().vector(LANES)))
            };
            let fields = match group.is_complete() {
                true if group.fills_register() && mask.is_full() => {
                    let load = |address| code.load_aligned(ty.vector(stride), address, 1);
                    fields_of(code, &Vec::from_iter(each_record(code, starts).map(load)))
                }
                true => split_fields(code, all, stride),
                false => (0..stride).map(|field| pick_field(code, all, field, stride)).collect(),
            };
            let fields = fields.into_iter().zip(&group.fields).filter_map(typed);
            fields.chain(group.gives_records().then_some(all)).collect()
        };
        if mask.is_full() {
            read(&of_full_piece)
        } else if stride == 1 || self.has_masked_moves(first) {
            read(&of_partial_piece)
        } else {
            code.if_likely(mask.all(code), || read(&of_full_piece), || read(&of_partial_piece))
        }
    }

    /// What a group of stores writes, if it can be had without its fields.
    pub fn computed_records(&self, group: &Group<'c>) -> Option<Value<'c>> {
        let values: Option<Vec<_>> =
            group.fields.iter().map(|it| Some((*it)?.operand(0))).collect();
        // Smaller records are joined by shifts, at little cost.
        self.as_records(&values.filter(|_| group.fields.len() > 1 && group.bytes() > 4)?)
    }

    /// The gaps repeat the first field. Were they poison, LLVM would take the shuffle that joins the
    /// fields for a zero extension, of which it cannot select some for AVX-512.
    pub fn stored_fields(&self, group: &Group<'c>) -> Vec<Value<'c>> {
        let ty = group.element_type(self.code).vector(LANES);
        let stores = group.fields.iter().map(|field| field.unwrap_or(group.first));
        stores.map(|store| reinterpret(self.code, self.vector(store.operand(0)), ty)).collect()
    }

    /// Returns nothing, in the form that a load's counterpart has.
    fn store_fields(
        &self,
        group: &Group<'c>,
        starts: &[Value<'c>],
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let (code, stride) = (self.code, group.fields.len() as u32);
        let computed = self.computed_records(group);
        if computed.is_none() && group.fills_register() && mask.is_full() {
            let records = records_of(code, self.stored_fields(group));
            for (record, address) in records.into_iter().zip(each_record(code, starts)) {
                code.store_aligned(record, address, 1);
            }
            return Vec::new();
        }
        let all = computed.unwrap_or_else(|| join_fields(code, &self.stored_fields(group)));
        for (address, owners) in pieces(starts, stride) {
            let start = owners[0] * stride;
            let elements = code.permute(all, start..start + owners.len() as u32);
            let mask = self.accessed_elements(group, owners, mask);
            self.store_contiguous(group.first, elements, address, mask);
        }
        Vec::new()
    }
}

/// The address of each lane's record, where those fill a register.
fn each_record<'c>(code: &Code<'_, 'c>, starts: &[Value<'c>]) -> impl Iterator<Item = Value<'c>> {
    let lanes = LANES / starts.len() as u32;
    (0..LANES).map(move |lane| {
        code.add_constant_bytes(
            starts[(lane / lanes) as usize],
            (lane % lanes * RECORD_BYTES).into(),
        )
    })
}

/// For each piece of the warp: its address, and for each element there, the lane that owns it.
fn pieces<'c>(starts: &[Value<'c>], stride: u32) -> impl Iterator<Item = (Value<'c>, Vec<u32>)> {
    let lanes = LANES / starts.len() as u32;
    let owners =
        move |piece: u32| (0..lanes * stride).map(|at| piece * lanes + at / stride).collect();
    starts.iter().copied().zip((0..).map(owners))
}
