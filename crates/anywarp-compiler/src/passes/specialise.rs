//! Folds a job's facts into its kernel, whose parameters stay as they are.
//!
//! This only states the facts in the IR; each back end's optimiser draws the consequences. The block's
//! shape is left to the back ends, which need it for more than folding.

use anywarp_core::{
    AddressSpace, CompileError, Facts, ImageJob, KnownBytes, ParameterUse, Signature, Target,
};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Type, Value};
use anywarp_simt::portable::{Builtin, calls_of};

struct Kernel<'a, 'c> {
    module: &'a Module<'c>,
    function: Value<'c>,
    signature: &'a Signature,
    job: &'a ImageJob,
    index: usize,
}

/// The roundings of entry `index` must be settled.
pub(crate) fn run(module: &Module<'_>, job: &ImageJob, index: u32) -> Result<(), CompileError> {
    let Facts { block: _, grid, values, arrays, aligned, distinct, takes_offset: _, checks: _ } =
        &job.facts;
    let signature = job.unit.entry(index).ok_or_else(misfit)?;
    let function = module.function(&signature.symbol).ok_or_else(misfit)?;
    let kernel = Kernel { module, function, signature, job, index: index as usize };
    if let Some(grid) = grid {
        fold_grid(module, *grid);
    }
    for parts in values.chunk_by(|a, b| a.parameter == b.parameter) {
        kernel.fold_value(parts).ok_or_else(misfit)?;
    }
    for array in arrays {
        kernel.fold_array(array).ok_or_else(misfit)?;
    }
    for index in (0..u64::BITS).filter(|index| (aligned | distinct) >> index & 1 != 0) {
        let [is_aligned, is_distinct] = [aligned, distinct].map(|set| set >> index & 1 != 0);
        kernel.describe_pointer(index, is_aligned, is_distinct).ok_or_else(misfit)?;
    }
    Ok(())
}

fn misfit() -> CompileError {
    CompileError::internal("the job's facts do not fit its kernel")
}

fn fold_grid(module: &Module<'_>, grid: [u32; 3]) {
    let context = module.context();
    for function in module.functions() {
        let builtin = Builtin::of_function(function);
        for call in builtin.map(|_| calls_of(function)).unwrap_or_default() {
            match builtin {
                Some(Builtin::GridDim(d)) => call.replace_with(context.const_i32(grid[d])),
                Some(Builtin::BlockId(d)) if grid[d] <= 1 => call.replace_with(call.ty().zero()),
                Some(Builtin::BlockId(d)) => {
                    call.add_attribute(AttributePlace::Return, context.range_attribute(0..grid[d]));
                }
                _ => {}
            }
        }
    }
}

impl<'c> Kernel<'_, 'c> {
    fn parameter(&self, index: u32) -> Option<(Value<'c>, ParameterUse)> {
        let value = self.function.parameters().get(index as usize).copied()?;
        Some((value, self.job.unit.parameter_use(self.index, index as usize)))
    }

    fn at_start(&self) -> Option<Builder<'c>> {
        let start = self.function.entry_block()?.first_ordinary()?;
        Some(Builder::before(self.module.context(), start))
    }

    /// `parts` are those of one parameter.
    fn fold_value(&self, parts: &[KnownBytes]) -> Option<()> {
        let index = parts.first()?.parameter;
        let (parameter, usage) = self.parameter(index)?;
        let declared = self.signature.parameters.get(index as usize)?;
        let (size, builder) = (declared.ty.size(), self.at_start()?);
        let end = |part: &KnownBytes| u64::from(part.offset) + part.bytes.len() as u64;
        let is_ordered = parts.is_sorted_by(|a, b| end(a) <= b.offset.into());
        (is_ordered && end(parts.last()?) <= size).then_some(())?;
        let bytes: Vec<u8> = parts.iter().flat_map(|part| &part.bytes).copied().collect();
        let is_whole = bytes.len() as u64 == size;

        if self.function.attribute(AttributePlace::Parameter(index), "byval").is_none() {
            let value = scalar(&builder, parameter.ty(), &bytes).filter(|_| is_whole)?;
            parameter.replace_all_uses_with(value);
        } else if is_whole && usage.can_fold_contents {
            self.replace_with_table(parameter, &bytes, declared.align)?;
        } else {
            // Its pointers and its padding still come from the launch.
            let context = self.module.context();
            let copy = builder.alloca(context.int(8).array(size));
            copy.set_alignment(declared.align as u32);
            parameter.replace_all_uses_with(builder.pointer_cast(copy, parameter.ty()));
            self.copy_bytes(&builder, copy, parameter, size, declared.align);
            for part in parts {
                let to = builder.add_constant_bytes(copy, part.offset.into());
                let from = self.table(&part.bytes, 1, self.table_space());
                self.copy_bytes(&builder, to, from, part.bytes.len() as u64, 1);
            }
        }
        Some(())
    }

    fn fold_array(&self, array: &KnownBytes) -> Option<()> {
        let (parameter, usage) = self.parameter(array.parameter)?;
        usage.can_fold_contents.then_some(())?;
        let align = match self.signature.parameters.get(array.parameter as usize)?.ty {
            anywarp_core::Type::Pointer { pointee_align, .. } => pointee_align,
            _ => return None,
        };
        // As much as a buffer has, since the kernel may read it as any type.
        self.replace_with_table(parameter, &array.bytes, align.max(256))
    }

    fn replace_with_table(&self, pointer: Value<'c>, bytes: &[u8], align: u64) -> Option<()> {
        let space = match pointer.ty().address_space()? {
            space if space == AddressSpace::Generic as u32 => self.table_space(),
            space => space,
        };
        // Metal's constants cannot be in device memory, so there the kernel reads the buffer.
        if self.table_space() == AddressSpace::Global as u32 || space == self.table_space() {
            let table = self.table(bytes, align, space);
            pointer.replace_all_uses_with(self.at_start()?.pointer_cast(table, pointer.ty()));
        }
        Some(())
    }

    fn table_space(&self) -> u32 {
        let is_metal = matches!(self.job.target, Target::Metal(_));
        (if is_metal { AddressSpace::Constant } else { AddressSpace::Global }) as u32
    }

    fn table(&self, bytes: &[u8], align: u64, space: u32) -> Value<'c> {
        let contents = self.module.context().const_bytes(bytes);
        let table = self.module.add_global("folded", contents.ty(), space);
        table.set_initialiser(contents);
        table.set_read_only(true);
        table.set_alignment(align as u32);
        table.internalise();
        table
    }

    fn copy_bytes(&self, at: &Builder<'c>, to: Value<'c>, from: Value<'c>, size: u64, align: u64) {
        let context = self.module.context();
        let length = context.const_i64(size);
        let memcpy = self.module.intrinsic("llvm.memcpy", &[to.ty(), from.ty(), length.ty()]);
        let call = at.call(memcpy, &[to, from, length, context.const_bool(false)]);
        for place in [0, 1].map(AttributePlace::Parameter) {
            call.add_attribute(place, context.attribute("align", align));
        }
    }

    fn describe_pointer(&self, index: u32, is_aligned: bool, is_distinct: bool) -> Option<()> {
        let (parameter, usage) = self.parameter(index)?;
        (parameter.ty().is_pointer() && (usage.can_be_distinct || !is_distinct)).then_some(())?;
        let place = AttributePlace::Parameter(index);
        let add = |name, value| {
            self.function.add_attribute(place, self.module.context().attribute(name, value));
        };
        if is_aligned {
            let known = self.function.attribute(place, "align").map_or(1, |it| it.number());
            add("align", known.max(Facts::ALIGNMENT));
            add("nonnull", 0);
            add("noundef", 0);
        }
        if is_distinct {
            add("noalias", 0);
        }
        Some(())
    }
}

/// The constant with exactly these bits. A pointer can only be null.
fn scalar<'c>(builder: &Builder<'c>, ty: Type<'c>, bytes: &[u8]) -> Option<Value<'c>> {
    if ty.is_pointer() {
        return bytes.iter().all(|&byte| byte == 0).then(|| ty.zero());
    }
    let context = builder.context();
    let integer = context.int(8 * u32::try_from(bytes.len()).ok().filter(|&size| size > 0)?);
    let bits = bytes.iter().rev().fold(integer.zero(), |high, &byte| {
        let low = builder.resize(context.int(8).constant(byte.into()), integer);
        match high.is_zero() {
            true => low,
            false => builder.or(builder.binary(Opcode::LLVMShl, high, integer.constant(8)), low),
        }
    });
    Some(if ty.is_float() { builder.bitcast(bits, ty) } else { builder.resize(bits, ty) })
}
