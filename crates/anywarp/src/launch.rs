//! The shape of a launch, and the checks on it.

use anywarp_core::limits;
use anywarp_runtime::Shape;

use crate::{Error, ErrorKind, Result, Signature};

/// A size in one to three dimensions. It converts from a `u32`, from a tuple or array of them, and
/// with `try_from` from a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    sizes: [u32; 3],
    dimensions: u32,
}

macro_rules! extents {
    ($($from:ty, $pattern:pat => $sizes:expr, $dimensions:expr;)*) => {$(
        impl From<$from> for Extent {
            fn from($pattern: $from) -> Self {
                Self { sizes: $sizes, dimensions: $dimensions }
            }
        }
    )*};
}

extents! {
    u32, x => [x, 1, 1], 1;
    [u32; 1], [x] => [x, 1, 1], 1;
    [u32; 2], [x, y] => [x, y, 1], 2;
    [u32; 3], sizes => sizes, 3;
    (u32, u32), (x, y) => [x, y, 1], 2;
    (u32, u32, u32), (x, y, z) => [x, y, z], 3;
}

impl TryFrom<&[u32]> for Extent {
    type Error = Error;

    fn try_from(sizes: &[u32]) -> Result<Self> {
        match *sizes {
            [x] => Ok(x.into()),
            [x, y] => Ok([x, y].into()),
            [x, y, z] => Ok([x, y, z].into()),
            _ => Err(invalid(format!("a launch has 1 to 3 dimensions, not {}", sizes.len()))),
        }
    }
}

/// How many blocks to run, of how many threads, with how much dynamic shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Launch {
    grid: Extent,
    block: Extent,
    shared_bytes: usize,
    global_offset: [u64; 3],
}

impl Launch {
    /// `grid` counts blocks, in OpenCL too, and `block` counts the threads of each. The launch has
    /// as many dimensions as the longer of the two, which is what `get_work_dim` returns.
    pub fn new(grid: impl Into<Extent>, block: impl Into<Extent>) -> Self {
        Self { grid: grid.into(), block: block.into(), shared_bytes: 0, global_offset: [0; 3] }
    }

    /// Sets the size of `extern __shared__` memory.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Sets what OpenCL C's `get_global_id` counts from, in x, y and z. It must be 0 along a
    /// dimension that the launch does not have. Launches with an offset share code of their own.
    pub fn global_offset(self, global_offset: [u64; 3]) -> Self {
        Self { global_offset, ..self }
    }

    /// The global offset, unless it is zero.
    pub(crate) fn offset(&self) -> Option<[u64; 3]> {
        (self.global_offset != [0; 3]).then_some(self.global_offset)
    }

    pub(crate) fn dynamic_shared_bytes(&self) -> u64 {
        self.shared_bytes as u64
    }

    /// Makes every check that needs no compiled code.
    pub(crate) fn shape(&self, kernel: &Signature) -> Result<Shape> {
        let (grid, block) = (self.grid.sizes, self.block.sizes);
        let refuse = |problem: String| {
            let (name, grid, block) = (&kernel.name, show(grid), show(block));
            Err(invalid(format!(
                "cannot launch `{name}` with grid {grid} and block {block}: {problem}"
            )))
        };
        let product = |sizes: [u32; 3]| sizes.into_iter().map(u128::from).product::<u128>();
        let (blocks, threads) = (product(grid), product(block));
        if blocks == 0 || threads == 0 {
            return refuse("every size must be at least 1".into());
        }
        if threads > limits::BLOCK_THREADS.into() {
            let limit = limits::BLOCK_THREADS;
            return refuse(format!("a block has at most {limit} threads, not {threads}"));
        }
        if grid.iter().any(|&size| size > limits::GRID_DIMENSION) {
            let limit = limits::GRID_DIMENSION;
            return refuse(format!("a grid has at most {limit} blocks along each dimension"));
        }
        if blocks > u64::MAX.into() {
            return refuse(format!("a grid has at most {} blocks in all", u64::MAX));
        }
        if let Some(required) = kernel.required_block.filter(|&required| required != block) {
            return refuse(format!("the kernel requires a block of {}", show(required)));
        }
        if let Some(most) = kernel.max_block_threads.filter(|&most| threads > most.into()) {
            return refuse(format!("the kernel's launch bounds allow at most {most} threads"));
        }
        let dimensions = self.grid.dimensions.max(self.block.dimensions);
        for (axis, offset) in self.offset().into_iter().flatten().enumerate() {
            if axis >= dimensions as usize && offset != 0 {
                return refuse("it has a global offset along a dimension that it lacks".into());
            }
            if offset.checked_add(u64::from(grid[axis]) * u64::from(block[axis])).is_none() {
                return refuse("its global offset and size add up to more than 64 bits".into());
            }
        }
        Ok(Shape { grid, block, dimensions })
    }
}

/// Returns the dynamic size, which the limit keeps within 32 bits.
pub(crate) fn check_shared_memory(kernel: &Signature, fixed: u64, dynamic: u64) -> Result<u32> {
    let limit = limits::SHARED_BYTES;
    if fixed.saturating_add(dynamic) <= limit {
        return Ok(dynamic as u32);
    }
    let and_fixed = if fixed == 0 { String::new() } else { format!(" and {fixed} of static") };
    Err(invalid(format!(
        "cannot launch `{}` with {dynamic} bytes of dynamic{and_fixed} shared memory: a block has \
         at most {limit} in all",
        kernel.name
    )))
}

fn show([x, y, z]: [u32; 3]) -> String {
    format!("{x},{y},{z}")
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidLaunch, message)
}
