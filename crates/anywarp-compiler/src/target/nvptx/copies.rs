//! Copies of small, well-aligned structs such as `float4`.

use anywarp_llvm::{AttributePlace, Builder, Module, Value};

/// The widest access of PTX. LLVM's own expansion of `memcpy` moves half as much at a time.
const WIDEST_BYTES: u64 = 16;
const MOST_BYTES: u64 = 8 * WIDEST_BYTES;

pub(super) fn widen(module: &Module<'_>) {
    let (context, piece) = (module.context(), module.context().int(32).vector(4));
    for call in module.functions().into_iter().flat_map(Value::instructions) {
        let Some(bytes) = wide_copy_bytes(call) else { continue };
        let builder = Builder::before(context, call);
        let offsets = (0..bytes as i64).step_by(WIDEST_BYTES as usize);
        let address = |side, offset| builder.add_constant_bytes(call.operand(side), offset);
        // All loads come first, so that they are in flight together.
        let loaded: Vec<_> = offsets.map(|at| (at, builder.load(piece, address(1, at)))).collect();
        for (offset, value) in loaded {
            builder.store(value, address(0, offset));
        }
        call.erase();
    }
}

fn wide_copy_bytes(call: Value<'_>) -> Option<u64> {
    let name = call.callee()?.intrinsic_name()?;
    let is_aligned = |side| {
        let align = call.attribute(AttributePlace::Parameter(side), "align");
        align.is_some_and(|align| align.number() >= WIDEST_BYTES)
    };
    let is_plain_copy =
        (name == "llvm.memcpy" || name == "llvm.memmove") && call.operand(3).is_zero();
    let bytes =
        (is_plain_copy && is_aligned(0) && is_aligned(1)).then(|| call.operand(2).as_u64())??;
    (bytes <= MOST_BYTES && bytes % WIDEST_BYTES == 0).then_some(bytes)
}
