//! A variable's initialiser as bytes and addresses.

use anywarp_llvm::{DataLayout, Opcode, TypeKind, Value, ValueKind};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Initialiser<'c> {
    /// The first bytes of the value; the rest are zero.
    pub bytes: Vec<u8>,
    pub addresses: Vec<Address<'c>>,
}

/// The eight bytes at `at` point `offset` bytes into `variable`.
pub(crate) struct Address<'c> {
    pub at: u64,
    pub variable: Value<'c>,
    pub offset: i64,
}

/// `constant` and all that it is made of. A variable stands for its address, so it has no parts.
pub(super) fn parts_of(constant: Value<'_>) -> Vec<Value<'_>> {
    let (mut pending, mut seen, mut parts) = (vec![constant], FxHashSet::default(), Vec::new());
    while let Some(part) = pending.pop() {
        if !part.is_global_variable() && !part.is_function() {
            pending.extend(part.operands().into_iter().filter(|&operand| seen.insert(operand)));
        }
        parts.push(part);
    }
    parts
}

impl<'c> Initialiser<'c> {
    /// Fails with the part of `constant` that is neither a number nor an address.
    pub fn of(layout: DataLayout<'_>, constant: Value<'c>) -> Result<Self, Value<'c>> {
        let mut initialiser = Self::default();
        initialiser.place(layout, constant, 0)?;
        Ok(initialiser)
    }

    fn place(
        &mut self,
        layout: DataLayout<'_>,
        value: Value<'c>,
        at: u64,
    ) -> Result<(), Value<'c>> {
        let ty = value.ty();
        if value.is_zero() || value.is_undef() {
            return Ok(());
        }
        if let Some(bytes) = value.raw_data() {
            self.write(at, &bytes);
            return Ok(());
        }
        if let Some(count) = ty.member_count() {
            let element = ty.scalar();
            let is_bit_packed = ty.kind() == TypeKind::LLVMVectorTypeKind
                && layout.bits_of(element) != 8 * layout.size_of(element);
            return (0..count).try_for_each(|index| {
                let member = value.constant_member(index as u32).filter(|_| !is_bit_packed);
                self.place(layout, member.ok_or(value)?, at + layout.offset_of(ty, index))
            });
        }
        let size = layout.stored_size_of(ty) as usize;
        match (value.literal_bits(), evaluate(layout, value)) {
            (Some(bits), _) => self.write(at, &bits.to_le_bytes()[..size]),
            (_, Some((None, number))) if size == 8 => self.write(at, &number.to_le_bytes()),
            (_, Some((Some(variable), offset))) if size == 8 => {
                self.addresses.push(Address { at, variable, offset });
            }
            _ => return Err(value),
        }
        Ok(())
    }

    /// Members are placed in ascending order, so each write is past the end.
    fn write(&mut self, at: u64, bytes: &[u8]) {
        self.bytes.resize(at as usize, 0);
        self.bytes.extend_from_slice(bytes);
    }
}

/// A 64-bit constant as a number, added to a variable's address if there is one.
fn evaluate<'c>(layout: DataLayout<'_>, value: Value<'c>) -> Option<(Option<Value<'c>>, i64)> {
    if layout.bits_of(value.ty()) != 64 {
        return None;
    }
    match value.kind() {
        ValueKind::LLVMGlobalVariableValueKind => return Some((Some(value), 0)),
        ValueKind::LLVMConstantPointerNullValueKind => return Some((None, 0)),
        ValueKind::LLVMConstantIntValueKind => return Some((None, value.as_i64()?)),
        _ => {}
    }
    let opcode = value.constant_opcode()?;
    let (variable, number) = evaluate(layout, value.operand(0))?;
    let added = match opcode {
        Opcode::LLVMAddrSpaceCast | Opcode::LLVMIntToPtr | Opcode::LLVMPtrToInt => 0,
        Opcode::LLVMAdd => value.operand(1).as_i64()?,
        Opcode::LLVMSub => value.operand(1).as_i64()?.wrapping_neg(),
        Opcode::LLVMGetElementPtr => {
            let (bytes, variable_terms) = layout.address_terms(value);
            variable_terms.is_empty().then_some(bytes)?
        }
        _ => return None,
    };
    Some((variable, number.wrapping_add(added)))
}
