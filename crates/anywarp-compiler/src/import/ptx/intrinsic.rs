//! The meaning of an NVVM intrinsic that stands for one PTX instruction.

use anywarp_llvm::{Builder, Module, Value};
use rustc_hash::FxHashMap;

use super::machine::Machine;
use super::syntax::Operand;
use crate::import::builtins::Builtins;

/// Computes `instruction` before `call`, whose result is `$0` and whose arguments follow.
pub(in crate::import) fn evaluate<'c>(
    module: &Module<'c>,
    call: Value<'c>,
    instruction: &str,
) -> Option<Value<'c>> {
    let start = call.block().function().entry_block()?.first_ordinary()?;
    let mut machine = Machine {
        module,
        builtins: Builtins::before(module, call),
        entry: &Builder::before(module.context(), start),
        given: Vec::new(),
        is_volatile: false,
        scopes: &mut vec![FxHashMap::default()],
    };
    let inputs = call.arguments().into_iter().map(|_| "r");
    machine.bind(call, &["=r"].into_iter().chain(inputs).collect::<Vec<_>>());
    machine.run(instruction, &mut Vec::new()).ok()?;
    machine.read_as_held(&Operand::Given(0))
}
