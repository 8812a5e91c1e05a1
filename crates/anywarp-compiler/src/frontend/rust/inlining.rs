//! Which of Rust's library functions stay calls, made for one thread at a time.
//!
//! Formatting, collections and sorts are large and branch on their data. As vector code they would
//! take minutes to compile, and gain nothing.

use anywarp_core::portable::PER_THREAD_ATTRIBUTE;
use anywarp_llvm::{AttributePlace, Module, Value};
use anywarp_simt::portable::{Builtin, callees, calls_of, reverse_post_order};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{HOOK, mark};

/// The most that a library function may have, with what is inlined into it, and still be inlined.
const INLINED_INSTRUCTIONS: usize = 150;
/// The sources of such code that is generic, and so is compiled with the user's.
const GENERIC: [&str; 2] = ["library/alloc/", "library/core/src/slice/sort/"];

/// `precompiled` names the functions that came from `core` and `alloc` as they are.
pub(super) fn choose(module: &Module<'_>, precompiled: &[String]) {
    let precompiled = FxHashSet::from_iter(precompiled);
    let waits = |it: &Value<'_>| Builtin::of_function(*it).is_some_and(Builtin::synchronises);
    let callers = |it| Vec::from_iter(calls_of(it).into_iter().map(|call| call.block().function()));
    // A library function may have been given a closure with a barrier.
    let waiting = reverse_post_order(module.functions().into_iter().filter(waits), callers);
    let (waiting, mut sizes) = (FxHashSet::from_iter(waiting), FxHashMap::default());
    let callees_first = reverse_post_order(module.functions(), callees).into_iter().rev();
    for function in callees_first.filter(|function| !function.is_intrinsic()) {
        let size_of = |it: &Value<'_>| it.callee().and_then(|it| sizes.get(&it.name()).copied());
        let sizes_within = function.instructions().into_iter().map(|it| size_of(&it).unwrap_or(1));
        let (size, name) = (sizes_within.fold(0, usize::saturating_add), function.name());
        let file = function.definition_line().map(|line| line.file).unwrap_or_default();
        let is_library = precompiled.contains(&name) || GENERIC.iter().any(|it| file.contains(it));
        if is_library && size > INLINED_INSTRUCTIONS && !waiting.contains(&function)
            || name.starts_with(&format!("{HOOK}per_thread_"))
        {
            call_per_thread(module, function);
        } else {
            mark(module, function, "convergent");
            // A panic is a call wherever it is.
            let returns = function.attribute(AttributePlace::Function, "noreturn").is_none();
            sizes.insert(name, if returns { size } else { 1 });
        }
    }
}

pub(super) fn call_per_thread(module: &Module<'_>, function: Value<'_>) {
    let attribute = module.context().string_attribute(PER_THREAD_ATTRIBUTE, "");
    function.add_attribute(AttributePlace::Function, attribute);
    function.remove_attribute(AttributePlace::Function, "alwaysinline");
    mark(module, function, "noinline");
}
