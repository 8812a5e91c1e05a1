//! Gives a kernel's private arrays a place in the warp's part of the arena.
//!
//! Where every access to an array can be found, the lanes' copies are interleaved, so that the same
//! index in all lanes is one vector access. Otherwise each lane's copy is contiguous.

use anywarp_llvm::{Builder, Module, Opcode, Value};
use rustc_hash::FxHashSet;

use super::validate::alloca_bytes;
use crate::analysis::cfg::reverse_post_order;
use crate::builtin::Builtin;
use crate::{LANES, ir};

/// Returns the bytes that a warp needs, a multiple of the strictest alignment.
pub fn run<'c>(module: &Module<'c>, kernel: Value<'c>) -> u64 {
    let context = module.context();
    let (mut end, mut strictest) = (0_u64, 64);
    for alloca in kernel.instructions().into_iter().filter(|i| i.is(Opcode::LLVMAlloca)) {
        let builder = Builder::before(context, alloca);
        let interleaved = find_accesses(alloca).map(|accesses| {
            (accesses.iter().map(|&(_, bytes)| bytes).max().unwrap_or(1), accesses)
        });
        let align = interleaved.as_ref().map_or(alloca.alignment(), |&(granule, _)| granule);
        let lane_bytes = alloca_bytes(module, alloca).max(1).next_multiple_of(align.into());
        strictest = strictest.max(align.into());
        let offset = end.next_multiple_of(strictest);
        end = offset + lane_bytes * u64::from(LANES);

        let area = Builtin::Private.call(module, &builder, alloca.ty(), &[]);
        let start = builder.add_constant_bytes(area, offset as i64);
        let lane = Builtin::LaneId.call(module, &builder, context.int(32), &[]);
        let lane = builder.resize(lane, context.int(64));
        match interleaved {
            Some((granule, accesses)) => {
                for (access, bytes) in accesses {
                    interleave(&builder, access, bytes, start, lane, granule);
                }
                alloca.replace_with(start);
            }
            None => {
                alloca.replace_with(builder.gep(context.int(8).array(lane_bytes), start, &[lane]))
            }
        }
    }
    end.next_multiple_of(strictest)
}

/// Every load and store of the array with its size, if it has no other uses and none of them
/// straddles a multiple of its own size.
fn find_accesses(alloca: Value<'_>) -> Option<Vec<(Value<'_>, u32)>> {
    use Opcode::*;
    fn derived(pointer: Value<'_>) -> Vec<Value<'_>> {
        let mut users = pointer.users();
        users.retain(|user| {
            matches!(user.opcode(), Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect))
                && user.ty().is_pointer()
        });
        users
    }
    let pointers = reverse_post_order([alloca], derived);
    let known = FxHashSet::from_iter(pointers.iter().copied());
    let only_known = |user: Value<'_>| {
        user.operands().iter().all(|operand| !operand.ty().is_pointer() || known.contains(operand))
    };
    let mut accesses = Vec::new();
    for pointer in pointers {
        for user in pointer.users() {
            match user.opcode()? {
                LLVMGetElementPtr if known.contains(&user) => {}
                LLVMPHI | LLVMSelect | LLVMICmp if only_known(user) => {}
                LLVMStore if user.operand(0) == pointer => return None,
                LLVMLoad | LLVMStore => {
                    let bytes = ir::lane_bytes(ir::accessed(user)?.1)?;
                    (user.alignment() >= bytes).then(|| accesses.push((user, bytes)))?;
                }
                _ => return None,
            }
        }
    }
    Some(accesses)
}

/// The array is cut into granules, and each is followed by the other lanes' copies of it.
fn interleave<'c>(
    builder: &Builder<'c>,
    access: Value<'c>,
    bytes: u32,
    start: Value<'c>,
    lane: Value<'c>,
    granule: u32,
) {
    let context = builder.context();
    let (i8, i64) = (context.int(8), context.int(64));
    let position = access.is(Opcode::LLVMStore).into();
    builder.move_before(access);
    let [address, origin] = [access.operand(position), start].map(|p| builder.pointer_cast(p, i64));
    let mut offset = builder.sub(address, origin);
    let mut address = builder.gep(i8.array(granule.into()), start, &[lane]);
    if bytes < granule {
        let within = builder.and(offset, i64.constant(i64::from(granule) - 1));
        address = builder.add_bytes(address, within);
        offset = builder.sub(offset, within);
    }
    access.set_operand(position, builder.gep(i8.array(LANES.into()), address, &[offset]));
    access.set_alignment(bytes);
}
