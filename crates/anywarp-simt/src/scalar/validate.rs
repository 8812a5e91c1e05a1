//! Refuses what the CPU cannot run, and numbers the places where a kernel can fault.
//!
//! This follows optimisation, so that dead code is not refused, and needs the line tables.

mod call_chain;

use anywarp_core::limits::PRIVATE_BYTES;
use anywarp_core::portable::HOST_SYMBOL_ATTRIBUTE;
use anywarp_core::{CompileError, CompileErrorKind, FaultKind, FaultSite};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, TypeKind, Value};
use rustc_hash::FxHashSet;

use self::call_chain::CallChains;
use super::waiting::waiting_loops;
use crate::analysis::cfg::Cfg;
use crate::builtin::Builtin;
use crate::{intrinsic, ir};

/// Says why a kernel cannot use a function or variable that is only declared.
pub type ExplainUndefined<'a> = &'a dyn Fn(Value<'_>) -> String;

/// Control flow must be reducible. Erases the optimiser's hints as it goes.
pub fn run<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    explain: ExplainUndefined<'_>,
) -> Result<(), CompileError> {
    let (mut problems, mut kind) = (Vec::new(), CompileErrorKind::Unsupported);
    let mut refuse =
        |instruction: Value<'c>, message: String| problems.push((instruction, message));
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        let mut private_bytes = 0_u64;
        for instruction in function.instructions() {
            if let Some(message) = problem(instruction, function == kernel, explain) {
                refuse(instruction, message);
            } else if instruction.is(Opcode::LLVMAlloca) {
                private_bytes = private_bytes.saturating_add(alloca_bytes(module, instruction));
            } else if intrinsic::name_of(instruction).is_some_and(|name| intrinsic::is_hint(&name))
            {
                erase_hint(instruction);
            }
        }
        if private_bytes > PRIVATE_BYTES {
            let message = format!(
                "each thread needs {private_bytes} bytes of private memory; the limit is {PRIVATE_BYTES}"
            );
            let instructions = function.instructions();
            let located = instructions.iter().find(|&&at| ir::location(at).is_some());
            refuse(*located.unwrap_or(&instructions[0]), message);
            kind = CompileErrorKind::Limit;
        }
        if function != kernel && !ir::is_per_thread(function) {
            for waiting in
                waiting_loops(&Cfg::new(function)).into_iter().filter(|waiting| waiting.is_evident)
            {
                refuse(
                    waiting.source,
                    format!("a loop that waits for another thread {NOT_INLINED}"),
                );
            }
        }
    }
    if problems.is_empty() {
        return Ok(());
    }
    // Inlining and unrolling copy a construct, and one way to reach it is enough.
    let (chains, mut seen) = (CallChains::from(kernel), FxHashSet::default());
    let mut diagnostics: Vec<_> = (problems.into_iter())
        .map(|(instruction, message)| chains.error(instruction, message))
        .filter(|it| seen.insert((it.location.clone(), it.message.clone())))
        .collect();
    diagnostics.sort_by_key(|it| it.location.clone().map(|at| (at.file, at.line, at.column)));
    Err(CompileError { kind, diagnostics })
}

const NOT_INLINED: &str =
    "is not supported on the CPU in a function that is recursive or too large to inline";

pub fn alloca_bytes(module: &Module<'_>, alloca: Value<'_>) -> u64 {
    let count = alloca.operand(0).as_u64().unwrap_or(1);
    module.layout().size_of(alloca.allocated_type()).saturating_mul(count)
}

pub fn first_location(function: Value<'_>) -> Option<anywarp_core::Location> {
    function.instructions().into_iter().find_map(ir::location)
}

fn erase_hint(call: Value<'_>) {
    if call.is_used() {
        call.replace_all_uses_with(call.ty().poison());
    }
    call.erase();
}

fn problem(
    instruction: Value<'_>,
    in_kernel: bool,
    explain: ExplainUndefined<'_>,
) -> Option<String> {
    use Opcode::*;
    let unsupported = |what: &str| Some(format!("{what} is not supported on the CPU"));
    let operands = ir::data_operands(instruction);
    if let Some(variable) = operands.iter().find_map(|&operand| undefined_variable(operand)) {
        return Some(explain(variable));
    }
    let is_exotic = |value: &Value<'_>| {
        use TypeKind::*;
        let kind = value.ty().scalar().kind();
        matches!(
            kind,
            LLVMX86_FP80TypeKind
                | LLVMFP128TypeKind
                | LLVMPPC_FP128TypeKind
                | LLVMScalableVectorTypeKind
                | LLVMTargetExtTypeKind
                | LLVMTokenTypeKind
        )
    };
    if let Some(value) = operands.into_iter().chain([instruction]).find(is_exotic) {
        return unsupported(&format!("the type `{}`", value.ty()));
    }
    match instruction.opcode()? {
        LLVMAlloca => {
            let block = instruction.block();
            let fixed = instruction.operand(0).as_u64().is_some()
                && Some(block) == block.function().entry_block();
            if fixed { None } else { unsupported("an array whose size is only known at run time") }
        }
        LLVMIndirectBr | LLVMCallBr => unsupported("a computed goto"),
        LLVMVAArg => unsupported("a variadic function"),
        LLVMInvoke | LLVMResume | LLVMLandingPad => unsupported("exception handling"),
        LLVMCall => {
            let Some(callee) = instruction.callee() else {
                return unsupported(match instruction.called_value().is_constant() {
                    true => "a call through an invalid pointer",
                    false => "inline assembly",
                });
            };
            match (Builtin::of_function(callee), callee.intrinsic_name()) {
                (Some(builtin), _) if builtin.synchronises() && !in_kernel => {
                    Some(format!("a barrier or warp operation {NOT_INLINED}"))
                }
                (Some(_), _) => None,
                (_, Some(name)) if intrinsic::is_supported(&name) => None,
                (_, Some(name)) => unsupported(&format!("the intrinsic `{name}`")),
                _ if callee
                    .attribute(AttributePlace::Function, HOST_SYMBOL_ATTRIBUTE)
                    .is_some() =>
                {
                    None
                }
                _ if callee.is_declaration() => Some(explain(callee)),
                _ if callee.value_type().is_variadic() => unsupported("a variadic function"),
                _ if callee.value_type() != instruction.called_type() => {
                    unsupported("a call whose type differs from its function's")
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn undefined_variable(value: Value<'_>) -> Option<Value<'_>> {
    if value.is_global_variable() {
        return (value.is_declaration() && !super::shared::is_shared_variable(value))
            .then_some(value);
    }
    value.constant_opcode().and_then(|_| value.operands().into_iter().find_map(undefined_variable))
}

/// The table that turns a recorded fault into a message.
#[derive(Default)]
pub struct FaultSites(pub Vec<FaultSite>);

impl FaultSites {
    /// Returns the number that the kernel records for this site.
    pub fn add(&mut self, kind: FaultKind, location: Option<anywarp_core::Location>) -> u32 {
        self.0.push(FaultSite { kind, location });
        self.0.len() as u32
    }

    pub fn number_traps(&mut self, module: &Module<'_>) {
        let context = module.context();
        let is_trap = |&f: &Value<'_>| Builtin::of_function(f) == Some(Builtin::Trap);
        for trap in module.functions().into_iter().filter(is_trap).flat_map(ir::calls_of) {
            let site = context.const_i32(self.add(FaultKind::Trap, ir::location(trap)));
            Builtin::Fault.call(module, &Builder::before(context, trap), context.void(), &[site]);
            trap.erase();
        }
    }
}
