//! The result of a call whose type is known only at run time.

use crate::{Element, Scalar, ValueType};

/// What [`UntypedFunction::call`](crate::UntypedFunction::call) returned.
#[derive(Clone, Debug)]
pub struct Returned {
    ty: Option<ValueType>,
    bytes: [u8; 8],
}

impl Returned {
    pub(crate) fn new(ty: Option<anywarp_core::ValueType>, bits: u64) -> Self {
        let ty = ty.map(|ty| match ty {
            anywarp_core::ValueType::Scalar(scalar) => ValueType::Scalar(scalar),
            anywarp_core::ValueType::Pointer => ValueType::Pointer,
        });
        Self { ty, bytes: bits.to_le_bytes() }
    }

    /// `None` for `void`.
    pub fn ty(&self) -> Option<ValueType> {
        self.ty
    }

    /// The value, if it is a number of exactly this type. A pointer is a `u64`.
    pub fn get<T: Element>(&self) -> Option<T> {
        self.scalar().filter(|&scalar| T::SCALAR == Some(scalar))?;
        bytemuck::try_pod_read_unaligned(self.bytes()).ok()
    }

    /// The value's little-endian bytes, whatever its type. `void` has none.
    pub fn bytes(&self) -> &[u8] {
        let size = self.scalar().map_or(0, Scalar::size);
        self.bytes.get(..size as usize).unwrap_or_default()
    }

    fn scalar(&self) -> Option<Scalar> {
        self.ty.map(|ty| match ty {
            ValueType::Scalar(scalar) => scalar,
            ValueType::Pointer => Scalar::U64,
        })
    }
}
