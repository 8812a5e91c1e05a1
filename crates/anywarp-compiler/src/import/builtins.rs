//! The `anywarp.*` built-ins: their types, calling them, and checking a module's declarations.

use anywarp_core::{CompileError, Language};
use anywarp_llvm::{AttributePlace, Builder, Context, Module, Type, Value};

use super::{declarations, direct_calls, lanes, names};

pub(super) const DIMENSIONS: [&str; 3] = ["x", "y", "z"];

/// The type of the built-in `anywarp.NAME`, other than math.
fn type_of<'c>(context: &'c Context, name: &str) -> Option<Type<'c>> {
    let (void, i1, i32) = (context.void(), context.int(1), context.int(32));
    let parts: Vec<&str> = name.split('.').collect();
    Some(match parts[..] {
        ["thread" | "block", "id", "x" | "y" | "z"]
        | ["block" | "grid", "dim", "x" | "y" | "z"]
        | ["dimensions"]
        | ["lane", "id"]
        | ["shared", "dynamic", "size"]
        | ["warp", "active"] => i32.function(&[]),
        ["shared", "dynamic"] => context.pointer(3).function(&[]),
        ["state"] => context.pointer(1).function(&[]),
        ["trap" | "barrier"] => void.function(&[]),
        ["barrier", "count"] => i32.function(&[i1]),
        ["warp", "sync"] => void.function(&[i32]),
        ["warp", "ballot"] => i32.function(&[i32, i1]),
        ["warp", "shuffle", "idx" | "up" | "down" | "xor"] => i32.function(&[i32; 4]),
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

pub(super) fn check_declarations(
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
    if language == Language::LlvmIr && declarations(module).any(is_math) {
        anywarp_library::link_math(&module.clone())?;
    }
    Ok(())
}

/// Turns LLVM's traps, and the C++ run-time functions that amount to one, into `anywarp.trap`.
pub(super) fn translate_traps(module: &Module<'_>) {
    for function in declarations(module) {
        let symbol = function.name();
        let is_delete = symbol.starts_with("_ZdlPv") || symbol.starts_with("_ZdaPv");
        match symbol.as_str() {
            "llvm.trap" | "llvm.debugtrap" | "llvm.ubsantrap" => {
                for call in direct_calls(function) {
                    Builtins::before(module, call).call("trap", &[]);
                    call.erase();
                }
            }
            "__cxa_pure_virtual" | "__cxa_deleted_virtual" => define_as_trap(module, function),
            // Every virtual destructor mentions `delete`. With no heap, only null is valid there.
            _ if is_delete => define_as_trap(module, function),
            _ => {}
        }
    }
}

/// Gives `function` a body that traps, unless its first argument is a null pointer.
fn define_as_trap<'c>(module: &Module<'c>, function: Value<'c>) {
    let context = module.context();
    if !function.value_type().return_type().is_void() {
        return;
    }
    let [entry, trap, done] = [(); 3].map(|()| function.append_block());
    let builtins = Builtins::new(module, Builder::at_end(context, entry));
    let builder = &builtins.builder;
    match function.parameters().first().filter(|first| first.ty().is_pointer()) {
        Some(&pointer) => builder.branch(builder.is_non_zero(pointer), trap, done),
        None => builder.jump(trap),
    };
    builder.move_to_end(trap);
    builtins.call("trap", &[]);
    builder.jump(done);
    builder.move_to_end(done);
    builder.ret(None);
    function.add_attribute(AttributePlace::Function, context.attribute("alwaysinline", 0));
}
