//! Finds where a shuffle's result comes to matter. Code may read an inactive lane if it then chooses
//! another value, as a reduction over a partial warp does.

use anywarp_core::stepped_abi::{Hook, SiteKind};
use anywarp_llvm::{Builder, Opcode, Value};
use rustc_hash::FxHashSet;

use super::hooks::Hooks;
use crate::intrinsic;

/// A result that spreads over more instructions than this counts as used at once.
const MOST_STEPS: usize = 64;

/// `shuffle` is the hook's call at `site`.
pub fn watch_uses<'c>(hooks: &Hooks<'_, 'c>, shuffle: Value<'c>, site: u32) {
    let context = hooks.module.context();
    let note = |before: Value<'c>, condition: &dyn Fn(&Builder<'c>) -> Option<Value<'c>>| {
        let before = hooks.before(before);
        let is_used = condition(&before.builder).unwrap_or(context.const_bool(true));
        let is_used = before.builder.resize(is_used, context.int(32));
        before.call(Hook::Use, SiteKind::Other, &[context.const_i32(site), is_used]);
    };
    let Some(ends) = ends(shuffle) else {
        return shuffle.next_instruction().into_iter().for_each(|next| note(next, &|_| None));
    };
    for (value, user) in ends {
        match user.opcode() {
            Some(Opcode::LLVMSelect) if !user.operand(0).ty().is_vector() => {
                let choice = user.operand(0);
                note(user, &|b| {
                    Some(if user.operand(1) == value { choice } else { b.not(choice) })
                });
            }
            Some(Opcode::LLVMPHI) => {
                let edges = user.incoming().into_iter().filter(|it| it.0 == value);
                for branch in edges.filter_map(|(_, from)| from.terminator()) {
                    let is_first = branch.successors()[0] == user.block();
                    note(branch, &|b| {
                        branch.branch_condition().map(|it| if is_first { it } else { b.not(it) })
                    });
                }
            }
            _ => note(user, &|_| None),
        }
    }
}

/// Follows the result through plain arithmetic, to each value and the user that does more with it.
fn ends(shuffle: Value<'_>) -> Option<Vec<(Value<'_>, Value<'_>)>> {
    let (mut pending, mut seen, mut ends) = (vec![shuffle], FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|&user| seen.insert((value, user))) {
            if only_computes(value, user) { pending.push(user) } else { ends.push((value, user)) }
        }
        if seen.len() > MOST_STEPS {
            return None;
        }
    }
    // In a minimum the result also makes the choice, so what matters is the use of that.
    ends.retain(|&(_, user)| {
        !user.is(Opcode::LLVMSelect) || !seen.contains(&(user.operand(0), user))
    });
    Some(ends)
}

fn only_computes<'c>(value: Value<'c>, user: Value<'c>) -> bool {
    use Opcode::*;
    match user.opcode() {
        Some(LLVMCall) => intrinsic::is_lanewise(user),
        Some(LLVMSelect) => user.operand(0) == value,
        Some(LLVMPHI | LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg) => false,
        _ => !user.ty().is_void(),
    }
}
