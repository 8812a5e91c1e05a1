//! AIR's address spaces and functions.

use anywarp_llvm::{AttributePlace, Module, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Thread = 0,
    Device = 1,
    Constant = 2,
    Threadgroup = 3,
}

/// Metal aligns no type further, and a kernel sees no real address outside device memory.
pub(super) const MOST_ALIGN: u32 = 16;

/// Operands of barriers, fences and atomics.
pub(super) const ALL_MEMORY: u32 = 3;
pub(super) const THREADGROUP_SCOPE: u32 = 1;
pub(super) const DEVICE_SCOPE: u32 = 2;
pub(super) const RELAXED: u32 = 0;
pub(super) const SEQUENTIALLY_CONSISTENT: u32 = 5;

/// All that a module may declare. A test compares each line with what Apple's compiler or Metal.jl
/// declares.
const FUNCTIONS: &str = include_str!("air_functions.txt");

pub(super) fn is_known(function: Value<'_>) -> bool {
    let name = function.name();
    name.starts_with("air.") && {
        let ty = function.value_type();
        let parameters: Vec<_> = ty.parameter_types().iter().map(Type::to_string).collect();
        let line = format!("{} {name}({})", ty.return_type(), parameters.join(", "));
        FUNCTIONS.lines().any(|known| known == line)
    }
}

/// Whether a kernel may make this call itself. A pointer in it would not be resolved.
pub(super) fn is_native(call: Value<'_>) -> bool {
    call.callee().is_some_and(is_known) && !call.arguments().iter().any(|it| it.ty().is_pointer())
}

/// Makes a unit's approximate functions, such as CUDA's `__expf`, the hardware's.
pub(super) fn use_fast_functions(unit: &Module<'_>) {
    for name in ["exp", "exp10", "log", "log2", "log10", "sin", "cos"] {
        let name = format!("fast_{name}.f32");
        if let Some(ours) = unit.function(&format!("anywarp.math.{name}")) {
            ours.replace_with(declare(unit, &name, ours.value_type()));
        }
    }
}

/// `name` lacks the prefix `air.`.
pub(super) fn declare<'c>(module: &Module<'c>, name: &str, ty: Type<'c>) -> Value<'c> {
    const NO_MEMORY: u64 = 0;
    let full_name = format!("air.{name}");
    if let Some(function) = module.function(&full_name).filter(|it| it.value_type() == ty) {
        return function;
    }
    let function = module.add_function(&full_name, ty);
    let effect = match name {
        _ if name.starts_with("simd") || name == "wg.barrier" => Some(("convergent", 0)),
        _ if name.starts_with("atomic.") => None,
        _ => Some(("memory", NO_MEMORY)),
    };
    for (name, value) in [("nounwind", 0), ("willreturn", 0)].into_iter().chain(effect) {
        function.add_attribute(AttributePlace::Function, module.context().attribute(name, value));
    }
    function
}
