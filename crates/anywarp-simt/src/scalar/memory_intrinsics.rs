//! Turns copies and fills of a fixed length into loads and stores, which can be vectorised. The rest
//! stay calls, made once per lane.

use anywarp_llvm::{AttributePlace, Builder, IntTest, Module, Value};

use crate::intrinsic;

/// Up to this many elements are moved without a loop.
const UNROLLED_ELEMENTS: u64 = 16;
/// Wider elements would make the strides of private arrays of `float` and `int` uneven.
const WIDEST_ELEMENT: u64 = 4;

pub fn run<'c>(module: &Module<'c>, kernel: Value<'c>) {
    for call in kernel.instructions() {
        let Some(name) = intrinsic::name_of(call) else { continue };
        let is_fill = name.starts_with("llvm.memset");
        let may_overlap = name == "llvm.memmove";
        if !(is_fill || may_overlap || name.starts_with("llvm.memcpy"))
            || !call.operand(3).is_zero()
        {
            continue;
        }
        let Some(length) = call.operand(2).as_u64().filter(|&length| length > 0) else { continue };
        let align = |index| {
            call.attribute(AttributePlace::Parameter(index), "align").map_or(1, |a| a.number())
        };
        let source_align = if is_fill { WIDEST_ELEMENT } else { align(1) };
        let bytes =
            WIDEST_ELEMENT.min(align(0)).min(source_align).min(1 << length.trailing_zeros());
        let count = length / bytes;
        if count <= UNROLLED_ELEMENTS || !may_overlap {
            expand(module, call, is_fill, bytes as u32, count);
        }
    }
}

fn expand<'c>(module: &Module<'c>, call: Value<'c>, is_fill: bool, bytes: u32, count: u64) {
    let context = module.context();
    let builder = Builder::before(context, call);
    let (ty, target, source) = (context.int(8 * bytes), call.operand(0), call.operand(1));
    let read = |index| match is_fill {
        true => builder.mul(builder.resize(source, ty), ty.constant(0x0101_0101)),
        false => builder.load_aligned(ty, builder.gep(ty, source, &[index]), bytes),
    };
    let write =
        |index, value| builder.store_aligned(value, builder.gep(ty, target, &[index]), bytes);
    if count <= UNROLLED_ELEMENTS {
        let elements: Vec<_> =
            (0..count).map(|i| context.const_i64(i)).map(|i| (i, read(i))).collect();
        for (index, value) in elements {
            write(index, value);
        }
    } else {
        let before = builder.split_before(call);
        let body = before.function().append_block();
        builder.jump(body);
        builder.move_to_end(body);
        let index = builder.phi(context.int(64), &[(context.const_i64(0), before)]);
        write(index, read(index));
        let next = builder.add(index, context.const_i64(1));
        index.add_incoming(next, body);
        let more = builder.icmp(IntTest::LLVMIntULT, next, context.const_i64(count));
        builder.branch(more, body, call.block());
    }
    call.erase();
}
