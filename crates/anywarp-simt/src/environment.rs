//! What running code knows about its launch and block, following [`anywarp_core::cpu_abi`].

use std::mem::offset_of;

use anywarp_core::cpu_abi::{Fault, Launch};
use anywarp_llvm::{Ordering, Type, Value};

use crate::LANES;
use crate::builtin::Builtin;
use crate::code::Code;

/// `(n * (2^22 / d + 1)) >> 22` is `n / d` for all `n < 1024` and `d <= 1024`, and fits 32 bits.
const RECIPROCAL_BITS: u32 = 22;

#[derive(Clone, Copy)]
pub struct Environment<'c> {
    pub launch: Value<'c>,
    pub static_shared: Value<'c>,
    pub dynamic_shared: Value<'c>,
    pub stack_limit: Value<'c>,
    pub block_id: [Value<'c>; 3],
    pub block_dim: [Value<'c>; 3],
}

/// Reads a field of the launch.
pub fn launch_field<'c>(
    code: &Code<'_, 'c>,
    launch: Value<'c>,
    offset: usize,
    ty: Type<'c>,
) -> Value<'c> {
    let load = code.load(ty, code.add_constant_bytes(launch, offset as i64));
    load.mark("invariant.load");
    load
}

/// Reads the launch's `grid` or `block`.
pub fn launch_extent<'c>(code: &Code<'_, 'c>, launch: Value<'c>, offset: usize) -> [Value<'c>; 3] {
    [0, 1, 2].map(|d| launch_field(code, launch, offset + d * size_of::<u32>(), code.int(32)))
}

impl<'c> Environment<'c> {
    fn fields(&self) -> Vec<Value<'c>> {
        let pointers = [self.launch, self.static_shared, self.dynamic_shared, self.stack_limit];
        [&pointers[..], &self.block_id, &self.block_dim].concat()
    }

    /// Writes the environment to the stack, for functions that are called per thread.
    pub fn to_call_context(self, code: &Code<'_, 'c>) -> Value<'c> {
        let fields = self.fields();
        let context = code.variable(code.int(64).array(fields.len() as u64));
        for (index, field) in (0..).zip(fields) {
            code.store(field, code.element(context, code.i32(index)).address);
        }
        context.address
    }

    pub fn from_call_context(code: &Code<'_, 'c>, context: Value<'c>) -> Self {
        let field = |index: i64, ty| code.load(ty, code.add_constant_bytes(context, 8 * index));
        let [launch, static_shared, dynamic_shared, stack_limit] =
            [0, 1, 2, 3].map(|index| field(index, context.ty()));
        let [block_id, block_dim] =
            [[4, 5, 6], [7, 8, 9]].map(|indices| indices.map(|index| field(index, code.int(32))));
        Self { launch, static_shared, dynamic_shared, stack_limit, block_id, block_dim }
    }

    /// The value of a built-in that is the same for the whole block.
    pub fn query(&self, code: &Code<'_, 'c>, builtin: Builtin, ty: Type<'c>) -> Option<Value<'c>> {
        let field = |offset| launch_field(code, self.launch, offset, ty);
        Some(match builtin {
            Builtin::BlockId(dimension) => self.block_id[dimension],
            Builtin::BlockDim(dimension) => self.block_dim[dimension],
            Builtin::GridDim(d) => field(offset_of!(Launch, grid) + d * size_of::<u32>()),
            Builtin::Dimensions => field(offset_of!(Launch, dimensions)),
            Builtin::DynamicSharedSize => field(offset_of!(Launch, dynamic_shared_bytes)),
            Builtin::State => field(offset_of!(Launch, state)),
            Builtin::StackLimit => self.stack_limit,
            Builtin::StaticShared => code.pointer_cast(self.static_shared, ty),
            Builtin::DynamicShared => code.pointer_cast(self.dynamic_shared, ty),
            _ => return None,
        })
    }

    pub fn thread_count(&self, code: &Code<'_, 'c>) -> Value<'c> {
        self.threads_within(code, 3)
    }

    pub fn warp_count(&self, code: &Code<'_, 'c>) -> Value<'c> {
        code.udiv(code.add(self.thread_count(code), code.i32(LANES - 1)), code.i32(LANES))
    }

    /// How many consecutive threads share their indices in `dimension` and above.
    fn threads_within(&self, code: &Code<'_, 'c>, dimension: usize) -> Value<'c> {
        self.block_dim[..dimension].iter().fold(code.i32(1), |product, &n| code.mul(product, n))
    }

    /// Numbers the runs of threads that share their indices in `dimension` and above. `linear` is a
    /// linear thread index, or a vector of them.
    pub fn run_of(&self, code: &Code<'_, 'c>, dimension: usize, linear: Value<'c>) -> Value<'c> {
        let length = self.threads_within(code, dimension);
        if length.is_constant() {
            return code.udiv(linear, like(code, length, linear));
        }
        let reciprocal = code.add(code.udiv(code.i32(1 << RECIPROCAL_BITS), length), code.i32(1));
        let product = code.mul(linear, like(code, reciprocal, linear));
        code.lshr(product, linear.ty().constant(RECIPROCAL_BITS.into()))
    }

    pub fn thread_id(&self, code: &Code<'_, 'c>, dimension: usize, linear: Value<'c>) -> Value<'c> {
        let run = self.run_of(code, dimension, linear);
        let extent = like(code, self.block_dim[dimension], linear);
        if self.block_dim[dimension + 1..].iter().all(|outer| outer.as_u64() == Some(1)) {
            run
        } else if extent.is_constant() {
            code.urem(run, extent)
        } else {
            code.sub(run, code.mul(self.run_of(code, dimension + 1, linear), extent))
        }
    }

    fn fault_field(&self, code: &Code<'_, 'c>, offset: usize) -> Value<'c> {
        let record = launch_field(code, self.launch, offset_of!(Launch, fault), self.launch.ty());
        code.add_constant_bytes(record, offset as i64)
    }

    /// Records a fault of the thread with index `linear`, unless the launch already has one.
    pub fn record_fault(&self, code: &Code<'_, 'c>, site: Value<'c>, linear: Value<'c>) {
        let claim = code.compare_exchange(
            self.fault_field(code, offset_of!(Fault, site)),
            code.i32(0),
            site,
        );
        code.if_then(code.extract_value(claim, 1), || {
            for dimension in 0..3 {
                let at =
                    |array: usize| self.fault_field(code, array + dimension * size_of::<u32>());
                code.store(self.block_id[dimension], at(offset_of!(Fault, block)));
                code.store(self.thread_id(code, dimension, linear), at(offset_of!(Fault, thread)));
            }
        });
    }

    pub fn has_fault(&self, code: &Code<'_, 'c>) -> Value<'c> {
        let site = code.load(code.int(32), self.fault_field(code, offset_of!(Fault, site)));
        site.set_ordering(Ordering::LLVMAtomicOrderingMonotonic);
        code.is_non_zero(site)
    }
}

/// `scalar`, in each lane if `other` is a vector.
fn like<'c>(code: &Code<'_, 'c>, scalar: Value<'c>, other: Value<'c>) -> Value<'c> {
    if other.ty().is_vector() { code.splat(scalar, LANES) } else { scalar }
}
