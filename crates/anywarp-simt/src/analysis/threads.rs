//! How a block's threads lie in its warps: x counts fastest, and a warp is 32 consecutive threads.

use anywarp_core::limits::BLOCK_THREADS;

use super::shape::{Pattern, Shape};
use crate::LANES;

#[derive(Clone, Copy, Debug)]
pub struct ThreadLayout {
    /// `None` where the code must suit every block.
    pub block: Option<[u32; 3]>,
}

impl ThreadLayout {
    /// The pattern of the lane's number, and of the linear thread index.
    pub const COUNTING: Pattern =
        Pattern { stride: 1, zero_bits: LANES.ilog2(), ..Pattern::UNIFORM };

    pub fn most_warps(self) -> u32 {
        self.block.map_or(BLOCK_THREADS, |block| block.iter().product()).div_ceil(LANES)
    }

    pub fn has_only_full_warps(self) -> bool {
        self.block.is_some_and(|block| block.iter().product::<u32>().is_multiple_of(LANES))
    }

    pub fn thread_id_shape(self, dimension: usize) -> Shape {
        let Some(block) = self.block else {
            let stride = (dimension == 0).into();
            return Shape::Patterned(Pattern { stride, certain: false, ..Pattern::UNIFORM });
        };
        let inner: u32 = block[..dimension].iter().product();
        let outer: u32 = block[dimension + 1..].iter().product();
        // The index counts, or stays the same, for `run` consecutive threads.
        let (stride, run) = match (inner, outer) {
            (1, 1) => (1, LANES),
            (1, _) => (1, block[dimension]),
            _ => (0, inner),
        };
        let piece = (1 << run.trailing_zeros()).min(LANES);
        if piece >= Pattern::SMALLEST_PIECE {
            let zero_bits = if stride == 1 { piece.ilog2() } else { 0 };
            Shape::Patterned(Pattern { piece, stride, zero_bits, certain: true })
        } else {
            (run > LANES).then_some(Pattern { stride, certain: false, ..Pattern::UNIFORM }).into()
        }
    }
}
