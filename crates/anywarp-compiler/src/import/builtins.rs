//! The `anywarp.*` built-ins: their types, calling them, and checking a module's declarations.

use anywarp_core::{CompileError, Language, TargetTest};
use anywarp_llvm::{Builder, Context, Module, Type, Value};

use super::{declarations, direct_calls, lanes, names};
use crate::passes::fold_target::TARGET_TEST;

pub(super) const DIMENSIONS: [&str; 3] = ["x", "y", "z"];

/// The type of the built-in `anywarp.NAME`, other than math.
fn type_of<'c>(context: &'c Context, name: &str) -> Option<Type<'c>> {
    let (void, i1, i32) = (context.void(), context.int(1), context.int(32));
    let (i64, pointer) = (context.int(64), context.pointer(0));
    let parts: Vec<&str> = name.split('.').collect();
    Some(match parts[..] {
        ["thread" | "block", "id", "x" | "y" | "z"]
        | ["block" | "grid", "dim", "x" | "y" | "z"]
        | ["dimensions"]
        | ["lane", "id"]
        | ["shared", "dynamic", "size"]
        | ["warp", "active"] => i32.function(&[]),
        ["shared", "dynamic"] => context.pointer(3).function(&[]),
        ["global", "offset", "x" | "y" | "z"] => i64.function(&[]),
        ["state"] => context.pointer(1).function(&[]),
        ["trap" | "barrier"] => void.function(&[]),
        ["barrier", "count"] => i32.function(&[i1]),
        ["warp", "sync"] => void.function(&[i32]),
        ["space", "of"] => i32.function(&[pointer]),
        ["warp", "match"]
        | ["warp", "reduce", "add" | "and" | "or" | "xor" | "smin" | "smax" | "umin" | "umax"] => {
            i32.function(&[i32; 2])
        }
        ["warp", "ballot"] => i32.function(&[i32, i1]),
        ["warp", "shuffle", "idx" | "up" | "down" | "xor"] => i32.function(&[i32; 4]),
        ["target", "is"] => i1.function(&[i32, i32]),
        ["printf"] => i32.function(&[pointer; 3]),
        ["print"] => void.function(&[pointer, i32]),
        ["panic"] => void.function(&[pointer, i32, i32, i32]),
        ["assert", "fail"] => void.function(&[pointer, pointer, i32, pointer]),
        ["heap", "allocate"] => pointer.function(&[i64, i64]),
        ["heap", "free"] => void.function(&[pointer]),
        _ => return None,
    })
}

/// Builds calls to built-ins, in a module whose declarations have been checked.
pub(super) struct Builtins<'m, 'c> {
    module: &'m Module<'c>,
    pub builder: Builder<'c>,
}

impl<'m, 'c> Builtins<'m, 'c> {
    pub fn new(module: &'m Module<'c>, builder: Builder<'c>) -> Self {
        Self { module, builder }
    }

    pub fn before(module: &'m Module<'c>, instruction: Value<'c>) -> Self {
        Self::new(module, Builder::before(module.context(), instruction))
    }

    /// Calls `anywarp.NAME`. An unknown name gives a call that fails verification or is refused.
    pub fn call(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        let context = self.module.context();
        let ty = type_of(context, name).unwrap_or_else(|| context.void().function(&[]));
        self.builder.call(self.module.declare(&format!("anywarp.{name}"), ty), arguments)
    }
}

pub(crate) fn test_target<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    test: TargetTest,
) -> Value<'c> {
    let context = module.context();
    let function = module.declare(TARGET_TEST, context.int(1).function(&[context.int(32); 2]));
    builder.call(function, &[test.family as u32, test.version].map(|it| context.const_i32(it)))
}

pub(crate) fn check_declarations(
    module: &Module<'_>,
    language: Language,
) -> Result<(), CompileError> {
    for global in module.functions().into_iter().chain(module.globals()).chain(module.aliases()) {
        let symbol = global.name();
        let Some(name) = symbol.strip_prefix("anywarp.") else { continue };
        let invalid = |message| Err(CompileError::invalid(names::some_use(global), message));
        if !global.is_function() || !global.is_declaration() {
            return invalid(format!(
                "`{symbol}` is reserved for a built-in, and cannot be defined"
            ));
        }
        let declared = global.value_type();
        let is_math = name.starts_with("math.");
        // The device library checks the types of math functions, below.
        let expected = match type_of(module.context(), name) {
            Some(expected) => expected,
            None if is_math || (symbol == lanes::MARKER && language == Language::Hip) => declared,
            None => return invalid(format!("`{symbol}` is not a built-in")),
        };
        let calls = global.users().into_iter().filter(|user| user.callee() == Some(global));
        let mut types = [declared].into_iter().chain(calls.map(Value::called_type));
        if let Some(wrong) = types.find(|&ty| ty != expected) {
            return invalid(format!("`{symbol}` has the type `{expected}`, not `{wrong}`"));
        }
    }
    // Math stays declared in a unit, so a copy is linked. Our headers' declarations are trusted.
    let is_math = |function: Value<'_>| function.name().starts_with("anywarp.math.");
    if matches!(language, Language::LlvmIr | Language::Rust) && declarations(module).any(is_math) {
        anywarp_library::link_math(&module.clone())?;
    }
    Ok(())
}

/// Turns LLVM's traps into `anywarp.trap`.
pub(super) fn translate_traps(module: &Module<'_>) {
    let traps = ["llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"];
    for call in traps.into_iter().filter_map(|name| module.function(name)).flat_map(direct_calls) {
        Builtins::before(module, call).call("trap", &[]);
        call.erase();
    }
}
