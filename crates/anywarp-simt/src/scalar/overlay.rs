//! Lets private arrays that are never in use at the same time share their memory.
//!
//! Each inlined call brings its own copy of its function's arrays. Without this, a thread's private
//! memory would grow with the number of calls.

use anywarp_llvm::{Block, Module, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::validate::alloca_bytes;
use crate::intrinsic;

/// Needs the lifetime markers. Only arrays of one size and alignment are overlaid.
pub fn run<'c>(module: &Module<'c>, function: Value<'c>) {
    let starts_of = |alloca: Value<'c>| {
        Vec::from_iter(
            alloca.users().into_iter().filter(|&user| is_marker(user, "llvm.lifetime.start")),
        )
    };
    let mut arrays = function.entry_block().map(Block::instructions).unwrap_or_default();
    arrays.retain(|&a| {
        a.is(Opcode::LLVMAlloca) && a.operand(0).is_constant() && !starts_of(a).is_empty()
    });
    let mut clashes = FxHashSet::default();
    for &array in &arrays {
        for other in started_during(array, starts_of(array)) {
            clashes.extend([(array, other), (other, array)]);
        }
    }
    let mut groups = FxHashMap::<_, Vec<Vec<Value<'c>>>>::default();
    for array in arrays {
        let groups = groups.entry((alloca_bytes(module, array), array.alignment())).or_default();
        match groups
            .iter_mut()
            .find(|group| group.iter().all(|&other| !clashes.contains(&(array, other))))
        {
            Some(group) => {
                array.replace_with(group[0]);
                // The erased array is only compared from here on.
                group.push(array);
            }
            None => groups.push(vec![array]),
        }
    }
}

fn is_marker(instruction: Value<'_>, name: &str) -> bool {
    intrinsic::name_of(instruction).is_some_and(|called| called == name)
}

/// The arrays whose life can start while that of `array` lasts.
fn started_during<'c>(array: Value<'c>, mut pending: Vec<Value<'c>>) -> Vec<Value<'c>> {
    let (mut started, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(instruction) = pending.pop() {
        if is_marker(instruction, "llvm.lifetime.start") {
            started.push(instruction.operand(0));
        } else if is_marker(instruction, "llvm.lifetime.end") && instruction.operand(0) == array {
            continue;
        }
        match instruction.next_instruction() {
            Some(next) => pending.push(next),
            None => {
                let unseen =
                    instruction.successors().into_iter().filter(|&block| seen.insert(block));
                pending.extend(unseen.filter_map(Block::first_ordinary));
            }
        }
    }
    started
}
