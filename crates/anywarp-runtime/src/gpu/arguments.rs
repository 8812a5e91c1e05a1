//! Handing a call's arguments and the hidden one to a driver, with no allocation.

use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance};

use anywarp_core::Signature;
use anywarp_core::gpu_abi::Hidden;
use smallvec::SmallVec;

use super::driver::Passing;

// The markers in HIP's `extra`.
const BUFFER_POINTER: usize = 1;
const BUFFER_SIZE: usize = 2;
const END: usize = 3;

const INLINE_POINTERS: usize = 64;
const INLINE_BYTES: usize = 512;

/// A launch's `kernelParams` or `extra`.
type List = *mut *const c_void;

pub(super) struct Layout {
    passing: Passing,
    /// Of the parameters that have a size.
    offsets: Vec<usize>,
    /// Where the last parameter ends. The padding after it is not part of a kernel's layout.
    end: usize,
}

impl Layout {
    pub fn new(signature: &Signature, passing: Passing) -> Self {
        let sized = || signature.parameters.iter().filter(|it| it.ty.size() > 0);
        let end = sized().map(|it| it.offset.saturating_add(it.ty.size())).max().unwrap_or(0);
        Self { passing, offsets: sized().map(|it| it.offset as usize).collect(), end: end as usize }
    }

    /// Calls `launch` with `kernelParams` and `extra`. `None` if the arguments are too short.
    #[inline]
    pub fn pass<R>(
        &self,
        arguments: &[u8],
        hidden: Option<Hidden>,
        launch: impl FnOnce(List, List) -> R,
    ) -> Option<R> {
        let (mut arguments, hidden) = (arguments.get(..self.end)?, hidden.map(Hidden::to_bytes));
        if self.passing == Passing::Pointers {
            let mut pointers = SmallVec::<[*const c_void; INLINE_POINTERS]>::new();
            pointers
                .extend(self.offsets.iter().map(|&at| arguments.as_ptr().wrapping_add(at).cast()));
            pointers.extend(hidden.as_ref().map(|bytes| bytes.as_ptr().cast()));
            let list = if pointers.is_empty() { null_mut() } else { pointers.as_mut_ptr() };
            return Some(launch(list, null_mut()));
        }
        let mut joined = SmallVec::<[u8; INLINE_BYTES]>::new();
        if let Some(hidden) = hidden {
            joined.extend_from_slice(arguments);
            joined.resize(self.end.next_multiple_of(align_of::<Hidden>()), 0);
            joined.extend_from_slice(&hidden);
            arguments = &joined;
        }
        let size = arguments.len();
        let mut extra = [
            without_provenance(BUFFER_POINTER),
            arguments.as_ptr().cast(),
            without_provenance(BUFFER_SIZE),
            (&raw const size).cast(),
            without_provenance(END),
        ];
        Some(launch(null_mut(), extra.as_mut_ptr()))
    }
}
