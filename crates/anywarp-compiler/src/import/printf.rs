//! Calls of `printf`, as a buffer of arguments and a list of their types.

use anywarp_core::AddressSpace;
use anywarp_llvm::{AttributePlace, Builder, IntTest, Module, Opcode, Type, Value};

use super::builtins::Builtins;
use super::{refusal, replace_call};

/// The most lanes that OpenCL's `%vN` has.
const LANES: u64 = 16;

/// A program that has its own `vprintf`, as `replacement`, prints with that.
pub(super) fn lower<'c>(module: &Module<'c>, replacement: Option<Value<'c>>) {
    let Some(printf) = module.function("printf").filter(|it| it.is_declaration()) else { return };
    let mut seen = rustc_hash::FxHashSet::default();
    let calls =
        printf.users().into_iter().filter(|it| it.callee() == Some(printf) && seen.insert(*it));
    for call in Vec::from_iter(calls).into_iter().rev() {
        let result = build(module, call, replacement).unwrap_or_else(|message| {
            refusal::at(module, call, &message);
            call.ty().poison()
        });
        replace_call(call, result);
    }
    refusal::explain(module, printf, "`printf` cannot be called through a pointer");
}

fn build<'c>(
    module: &Module<'c>,
    call: Value<'c>,
    replacement: Option<Value<'c>>,
) -> Result<Value<'c>, String> {
    let (context, builtins) = (module.context(), Builtins::before(module, call));
    let (builder, pointer, int) = (&builtins.builder, context.pointer(0), context.int(32));
    let arguments = call.arguments();
    let has_result = call.ty() == int || call.ty().is_void();
    let Some((&format, values)) =
        arguments.split_first().filter(|(it, _)| it.ty().is_pointer() && has_result)
    else {
        return Err(format!(
            "`printf` has the type `i32 (ptr, ...)`, not `{}`",
            call.called_type()
        ));
    };

    let (mut placed, mut types, mut end, mut align) = (Vec::new(), Vec::new(), 0_u64, 8);
    for (index, &value) in (1..).zip(values) {
        let is_struct = call.attribute(AttributePlace::Parameter(index), "byval").is_some();
        let (kind, value) = promote(builder, value).filter(|_| !is_struct).ok_or_else(|| {
            format!(
                "argument {} of `printf` is not a number, a pointer or a vector of numbers",
                index + 1
            )
        })?;
        let element = module.layout().size_of(value.ty().scalar());
        let lanes = value.ty().member_count().unwrap_or(1);
        let room = (element * lanes).next_power_of_two();
        types.extend([kind, element as u8, lanes as u8]);
        placed.push((end.next_multiple_of(room), value));
        (end, align) = (end.next_multiple_of(room) + room, align.max(room));
    }
    types.extend([0; 3]);

    let buffer =
        if placed.is_empty() { pointer.zero() } else { allocate(module, call, end, align) };
    for (offset, value) in placed {
        let align = module.layout().size_of(value.ty().scalar()) as u32;
        builder.store_aligned(value, builder.add_constant_bytes(buffer, offset as i64), align);
    }
    let is_opencl = format.ty().address_space() == Some(AddressSpace::Constant as u32);
    let format = builder.pointer_cast(format, pointer);
    let result = match replacement {
        Some(vprintf) => builder.call(vprintf, &[format, buffer]),
        None => builtins.call("printf", &[format, buffer, constant(module, &types)]),
    };
    // CUDA's gives the number of arguments, and OpenCL's gives 0, or -1 for a failure.
    let failed =
        || builder.resize_signed(builder.icmp(IntTest::LLVMIntSLT, result, int.zero()), int);
    Ok(if is_opencl { failed() } else { result })
}

/// The kind that `anywarp.printf` knows `value` as, and the value in that kind's form.
fn promote<'c>(builder: &Builder<'c>, value: Value<'c>) -> Option<(u8, Value<'c>)> {
    let (context, ty) = (builder.context(), value.ty());
    let lanes = ty.member_count();
    if lanes.is_some_and(|lanes| !ty.is_vector() || lanes > LANES) {
        return None;
    }
    let shaped = |element: Type<'c>| lanes.map_or(element, |lanes| element.vector(lanes as u32));
    let element = ty.scalar();
    if ty.is_pointer() {
        Some((b'p', builder.pointer_cast(value, context.pointer(0))))
    } else if [context.f16(), context.bf16(), context.f32(), context.f64()].contains(&element) {
        Some((b'f', builder.cast(Opcode::LLVMFPExt, value, shaped(context.f64()))))
    } else {
        let bits = element.int_bits().filter(|&bits| bits <= 128)?;
        // C promotes a scalar, but not a vector's elements.
        let least = if lanes.is_some() { 8 } else { 32 };
        Some((
            b'i',
            builder.resize(value, shaped(context.int(bits.next_power_of_two().max(least)))),
        ))
    }
}

/// Memory in the frame of `call`'s function.
fn allocate<'c>(module: &Module<'c>, call: Value<'c>, bytes: u64, align: u64) -> Value<'c> {
    let start = call.block().function().entry_block().and_then(|entry| entry.first_ordinary());
    let builder = Builder::before(module.context(), start.unwrap_or(call));
    let memory = builder.alloca(module.context().int(8).array(bytes));
    memory.set_alignment(align as u32);
    memory
}

fn constant<'c>(module: &Module<'c>, bytes: &[u8]) -> Value<'c> {
    let value = module.context().const_bytes(bytes);
    let variable = module.add_global(".printf.types", value.ty(), 0);
    variable.set_initialiser(value);
    variable.set_read_only(true);
    variable.internalise();
    variable
}
