//! The facts that hold for one launch. Nothing here allocates, except to make new [`Facts`].

use std::ops::Range;

use anywarp_core::{Facts, KnownBytes, ParameterUse, Signature, Type, Unit};

use crate::Argument;

/// A launch whose arguments have been checked and packed.
#[derive(Clone, Copy)]
pub(crate) struct Actual<'a> {
    pub unit: &'a Unit,
    pub kernel: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub arguments: &'a [Argument<'a>],
    pub bytes: &'a [u8],
    /// The addresses of the module's variables and heap, into which an adopted buffer may point.
    pub state: &'a Range<u64>,
}

/// The least that is folded: a scalar, a pointer, or a struct's scalar or array of scalars.
pub(super) struct Piece {
    pub parameter: usize,
    /// In the argument buffer.
    pub place: Range<usize>,
}

impl Actual<'_> {
    pub(super) fn signature(&self) -> &Signature {
        &self.unit.kernels[self.kernel]
    }

    pub(super) fn usage(&self, parameter: usize) -> ParameterUse {
        self.unit.parameter_use(self.kernel, parameter)
    }

    /// Whether code with these facts is right for this launch, their arrays apart.
    pub(super) fn meets(&self, facts: &Facts) -> bool {
        let Facts { block, grid, values, arrays: _, aligned, distinct, takes_offset: _, checks: _ } =
            facts;
        let parameters = &self.signature().parameters;
        let has_value = |known: &KnownBytes| {
            let start = parameters.get(known.parameter as usize)?.offset + u64::from(known.offset);
            Some(self.bytes.get(start as usize..)?.starts_with(&known.bytes))
        };
        block.is_none_or(|block| block == self.block)
            && grid.is_none_or(|grid| grid == self.grid)
            && values.iter().all(|known| has_value(known) == Some(true))
            && members(*aligned).all(|index| self.is_aligned(index))
            && members(*distinct).all(|index| self.is_clear(index))
    }

    /// For [`Facts::aligned`].
    pub(super) fn aligned(&self) -> u64 {
        self.set_of(|index| self.usage(index).is_used && self.is_aligned(index))
    }

    /// For [`Facts::distinct`].
    pub(super) fn distinct(&self) -> u64 {
        self.set_of(|index| self.usage(index).can_be_distinct && self.is_clear(index))
    }

    /// Whether this is a buffer, and overlaps another only where neither is written.
    pub(super) fn is_clear(&self, index: usize) -> bool {
        let Some(ours) = self.memory(index) else { return false };
        let overlaps = |other: &Range<u64>| other.start < ours.end && ours.start < other.end;
        let clashes = |other: usize| {
            self.memory(other).as_ref().is_some_and(overlaps)
                && self.usage(other).is_used
                && (self.usage(index).is_written || self.usage(other).is_written)
        };
        !overlaps(self.state)
            && !(0..self.arguments.len()).any(|other| other != index && clashes(other))
    }

    /// `None` for a pointer that is not null: addresses are never folded.
    pub(super) fn known(&self, piece: &Piece) -> Option<KnownBytes> {
        self.is_foldable(piece).then(|| piece.known(self.signature(), self.bytes))
    }

    pub(super) fn is_foldable(&self, piece: &Piece) -> bool {
        self.arguments.get(piece.parameter).is_none_or(|argument| argument.buffer().is_none())
    }

    fn is_aligned(&self, index: usize) -> bool {
        self.memory(index).is_some_and(|it| it.start != 0 && it.start % Facts::ALIGNMENT == 0)
    }

    fn memory(&self, index: usize) -> Option<Range<u64>> {
        let size = self.arguments.get(index)?.buffer()?.size() as u64;
        let offset = self.signature().parameters[index].offset as usize;
        let start = u64::from_le_bytes(*self.bytes.get(offset..)?.first_chunk()?);
        Some(start..start.saturating_add(size))
    }

    fn set_of(&self, has: impl Fn(usize) -> bool) -> u64 {
        let indices = 0..self.arguments.len().min(u64::BITS as usize);
        indices.filter(|&index| has(index)).fold(0, |set, index| set | 1 << index)
    }
}

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

impl Piece {
    /// The pieces of one parameter, in order. They leave out padding and a struct's pointers.
    pub fn all_of(signature: &Signature, parameter: usize) -> Vec<Self> {
        let declared = &signature.parameters[parameter];
        let mut places = Vec::new();
        match declared.ty {
            Type::Pointer { .. } => places.push(declared.offset..declared.offset + 8),
            ref ty => add_places(ty, declared.offset, &mut places),
        }
        places.sort_by_key(|place| place.start);
        let (mut next, end) = (declared.offset, declared.offset + declared.ty.size());
        places.retain(|place| {
            let fits = next <= place.start && place.start < place.end && place.end <= end;
            next = if fits { place.end } else { next };
            fits
        });
        let piece = |at: Range<u64>| Self { parameter, place: at.start as usize..at.end as usize };
        places.into_iter().map(piece).collect()
    }

    pub fn known(&self, signature: &Signature, arguments: &[u8]) -> KnownBytes {
        let start = signature.parameters[self.parameter].offset as usize;
        KnownBytes {
            parameter: self.parameter as u32,
            offset: (self.place.start - start) as u32,
            bytes: arguments[self.place.clone()].into(),
        }
    }
}

fn add_places(ty: &Type, start: u64, places: &mut Vec<Range<u64>>) {
    match ty {
        Type::Pointer { .. } | Type::Opaque { .. } => {}
        Type::Vector { element, count, .. } => {
            places.push(start..start + element.size() * u64::from(*count));
        }
        Type::Struct { fields: Some(fields), .. } => {
            fields.iter().for_each(|field| add_places(&field.ty, start + field.offset, places));
        }
        Type::Array { element, count } if element.size() > 0 && !is_solid(element) => {
            (0..*count).for_each(|at| add_places(element, start + at * element.size(), places));
        }
        _ => places.push(start..start + ty.size()),
    }
}

fn is_solid(ty: &Type) -> bool {
    match ty {
        Type::Array { element, .. } => is_solid(element),
        ty => matches!(ty, Type::Scalar(_)),
    }
}

#[cfg(test)]
mod tests {
    use anywarp_core::Parameter;

    use super::*;
    use crate::Device;

    /// The aligned and the distinct among three views of 64 bytes, as adopted buffers can be. Only
    /// the first is written, and the module's state is at 4096..8192.
    fn facts_at(addresses: [u64; 3]) -> [u64; 2] {
        let ty = Type::Pointer { element: None, pointee_align: 1, read_only: false };
        let (name, align) = (String::new, 8);
        let parameter =
            |offset| Parameter { name: name(), type_name: name(), ty: ty.clone(), offset, align };
        let signature = Signature {
            name: name(),
            symbol: name(),
            location: None,
            parameters: [0, 8, 16].map(parameter).into(),
            argument_bytes: 24,
            required_block: None,
            max_block_threads: None,
        };
        let usage = |is_written| ParameterUse {
            is_written,
            can_be_distinct: true,
            ..ParameterUse::UNKNOWN
        };
        let parameter_uses = vec![[true, false, false].map(usage).into()];
        let unit = &Unit { kernels: vec![signature], parameter_uses, ..Unit::default() };
        let buffer = Device::open("cpu").unwrap().zeros::<u8>(64).unwrap();
        let (arguments, bytes) = (&[Argument::from(&buffer); 3], bytemuck::bytes_of(&addresses));
        let (grid, block, state) = ([1; 3], [1; 3], &(4096..8192));
        let launch = Actual { unit, kernel: 0, grid, block, arguments, bytes, state };
        let [aligned, distinct] = [launch.aligned(), launch.distinct()];
        for bit in [1, 2, 4] {
            let meets =
                |aligned, distinct| launch.meets(&Facts { aligned, distinct, ..Facts::default() });
            assert_eq!([meets(bit, 0), meets(0, bit)], [aligned & bit != 0, distinct & bit != 0]);
        }
        [aligned, distinct]
    }

    #[test]
    fn views_are_judged_by_their_addresses() {
        assert_eq!(facts_at([64, 128, 192]), [0b111, 0b111], "they only touch");
        assert_eq!(facts_at([64, 127, 192]), [0b101, 0b100], "one byte is shared");
        assert_eq!(facts_at([128, 256, 68]), [0b011, 0b010], "from below");
        assert_eq!(facts_at([64, 256, 260]), [0b011, 0b111], "neither is written");
        assert_eq!(facts_at([64, 4040, 8192]), [0b101, 0b101], "one reaches into the state");
    }
}
