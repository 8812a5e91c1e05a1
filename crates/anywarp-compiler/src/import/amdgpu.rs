//! AMDGPU's indices, sizes and barriers.
//!
//! Its wave operations may count on 64 lanes, so they stay as they are, and only AMD's back end takes
//! them.

use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Type, Value};

use super::builtins::{Builtins, DIMENSIONS};
use super::{declarations, direct_calls, refusal, replace_call};

/// shim/amd.cpp names a built-in with this and its intrinsic's name.
const STAND_IN_PREFIX: &str = "amdgcn builtin: ";

/// What the hardware tells a kernel through memory.
#[derive(Clone, Copy)]
enum Fact {
    Dimensions,
    BlockSize(usize),
    Blocks(usize),
    Threads(usize),
    Zero,
}

/// The offset and size in bytes of each fact in a record.
type Record = &'static [(i64, i64, Fact)];

/// HSA's kernel dispatch packet.
const DISPATCH_PACKET: Record = &[
    (2, 2, Fact::Dimensions),
    (4, 2, Fact::BlockSize(0)),
    (6, 2, Fact::BlockSize(1)),
    (8, 2, Fact::BlockSize(2)),
    (10, 2, Fact::Zero),
    (12, 4, Fact::Threads(0)),
    (16, 4, Fact::Threads(1)),
    (20, 4, Fact::Threads(2)),
];

/// The hidden arguments of code object version 5 and later.
const IMPLICIT_ARGUMENTS: Record = &[
    (0, 4, Fact::Blocks(0)),
    (4, 4, Fact::Blocks(1)),
    (8, 4, Fact::Blocks(2)),
    (12, 2, Fact::BlockSize(0)),
    (14, 2, Fact::BlockSize(1)),
    (16, 2, Fact::BlockSize(2)),
    // The sizes of partial blocks, then the global offsets.
    (18, 2, Fact::Zero),
    (20, 2, Fact::Zero),
    (22, 2, Fact::Zero),
    (40, 8, Fact::Zero),
    (48, 8, Fact::Zero),
    (56, 8, Fact::Zero),
    (64, 2, Fact::Dimensions),
];

pub(super) fn translate(module: &Module<'_>) {
    call_intrinsics(module);
    // Version 4 has other hidden arguments at the same offsets.
    let has_known_arguments =
        module.integer_flag("amdhsa_code_object_version").is_none_or(|v| v >= 500);
    for function in declarations(module) {
        let symbol = function.name();
        let name = symbol.strip_prefix("llvm.amdgcn.").filter(|_| function.is_intrinsic());
        let Some(name) = name.or(symbol.strip_prefix("__ockl_get_")) else { continue };
        let parts: Vec<&str> = name.split('.').collect();
        for call in direct_calls(function) {
            let builtins = Builtins::before(module, call);
            let result = match parts[..] {
                ["workitem", "id", axis] => Some(builtins.call(&format!("thread.id.{axis}"), &[])),
                ["workgroup", "id", axis] => Some(builtins.call(&format!("block.id.{axis}"), &[])),
                ["s", "barrier"] => Some(builtins.call("barrier", &[])),
                ["local_id"] => by_axis(&builtins, call, "thread.id", 0),
                ["group_id"] => by_axis(&builtins, call, "block.id", 0),
                ["local_size"] => by_axis(&builtins, call, "block.dim", 1),
                ["num_groups"] => by_axis(&builtins, call, "grid.dim", 1),
                ["dispatch", "ptr"] => resolve_loads(module, call, DISPATCH_PACKET),
                ["implicitarg", "ptr"] if has_known_arguments => {
                    resolve_loads(module, call, IMPLICIT_ARGUMENTS)
                }
                _ => None,
            };
            if let Some(result) = result {
                replace_call(call, result);
            }
        }
    }
}

/// Replaces the calls of stand-ins, whose types are the source's, with calls of their intrinsics.
fn call_intrinsics(module: &Module<'_>) {
    for stand_in in declarations(module) {
        let symbol = stand_in.name();
        let Some(name) = symbol.strip_prefix(STAND_IN_PREFIX) else { continue };
        let intrinsic = module.intrinsic(name, &[]);
        let types = intrinsic.value_type().parameter_types();
        refusal::explain(module, stand_in, &format!("an argument of `{name}` must be a constant"));
        for call in direct_calls(stand_in) {
            let builder = Builder::before(module.context(), call);
            let arguments = (0..).zip(call.arguments()).zip(&types).map(|((index, value), &ty)| {
                let is_immediate = intrinsic.attribute(AttributePlace::Parameter(index), "immarg");
                (is_immediate.is_none() || value.literal_bits().is_some())
                    .then(|| convert(&builder, value, ty))
            });
            if let Some(arguments) = arguments.collect::<Option<Vec<_>>>() {
                let result = builder.call(intrinsic, &arguments);
                replace_call(call, convert(&builder, result, call.ty()));
            }
        }
    }
}

fn convert<'c>(builder: &Builder<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    match value.ty() {
        from if from == ty || ty.is_void() => value,
        from if from.is_pointer() => builder.pointer_cast(value, ty),
        from if from.int_bits().and(ty.int_bits()).is_some() => builder.resize(value, ty),
        _ => builder.bitcast(value, ty),
    }
}

/// ROCm's `size_t f(uint axis)`, which gives `otherwise` past the third axis.
fn by_axis<'c>(
    builtins: &Builtins<'_, 'c>,
    call: Value<'c>,
    name: &str,
    otherwise: u32,
) -> Option<Value<'c>> {
    let (builder, context) = (&builtins.builder, builtins.builder.context());
    if call.called_type() != context.int(64).function(&[context.int(32)]) {
        return None;
    }
    let value = (0..).zip(DIMENSIONS).fold(context.const_i32(otherwise), |rest, (index, axis)| {
        let is_wanted = builder.equal(call.operand(0), context.const_i32(index));
        builder.select(is_wanted, builtins.call(&format!("{name}.{axis}"), &[]), rest)
    });
    Some(builder.resize(value, call.ty()))
}

/// Replaces the loads from `record`, which lies at `base`. Returns a stand-in for `base` if it has
/// no other use.
fn resolve_loads<'c>(module: &Module<'c>, base: Value<'c>, record: Record) -> Option<Value<'c>> {
    let (mut pending, mut is_resolved) = (vec![(base, 0_i64)], true);
    while let Some((pointer, offset)) = pending.pop() {
        for user in pointer.users() {
            match user.opcode() {
                Some(Opcode::LLVMGetElementPtr) if user.ty().is_pointer() => {
                    let (bytes, variable_terms) = module.layout().address_terms(user);
                    is_resolved &= variable_terms.is_empty();
                    if variable_terms.is_empty() {
                        pending.push((user, offset.wrapping_add(bytes)));
                    }
                }
                Some(Opcode::LLVMAddrSpaceCast | Opcode::LLVMBitCast) => {
                    pending.push((user, offset))
                }
                Some(Opcode::LLVMLoad) => match read(module, user, record, offset) {
                    Some(value) => user.replace_with(value),
                    None => is_resolved = false,
                },
                _ => is_resolved = false,
            }
        }
    }
    is_resolved.then(|| base.ty().poison())
}

/// What `load` reads at `offset`, if that is an integer made of whole facts.
fn read<'c>(
    module: &Module<'c>,
    load: Value<'c>,
    record: Record,
    offset: i64,
) -> Option<Value<'c>> {
    let ty = load.ty();
    let bits = i64::from(ty.int_bits()?);
    let end = offset.checked_add(bits / 8)?;
    let facts = record.iter().filter(|(at, size, _)| *at >= offset && at + size <= end);
    if 8 * facts.clone().map(|(_, size, _)| size).sum::<i64>() != bits {
        return None;
    }
    let builtins = Builtins::before(module, load);
    let builder = &builtins.builder;
    let along = |name, axis: usize| builtins.call(&format!("{name}.{}", DIMENSIONS[axis]), &[]);
    Some(facts.fold(ty.zero(), |rest, &(at, _, fact)| {
        let value = match fact {
            Fact::Dimensions => builtins.call("dimensions", &[]),
            Fact::BlockSize(axis) => along("block.dim", axis),
            Fact::Blocks(axis) => along("grid.dim", axis),
            Fact::Threads(axis) => builder.mul(along("grid.dim", axis), along("block.dim", axis)),
            Fact::Zero => return rest,
        };
        builder.or(rest, builder.shl(builder.resize(value, ty), ty.constant(8 * (at - offset))))
    }))
}
