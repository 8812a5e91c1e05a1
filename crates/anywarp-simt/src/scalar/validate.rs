//! Refuses what a target cannot run, and numbers the places where a kernel can fault.
//!
//! This follows optimisation, so that dead code is not refused, and needs the line tables.

mod call_chain;

use anywarp_core::limits::PRIVATE_BYTES;
use anywarp_core::portable::HOST_SYMBOL_ATTRIBUTE;
use anywarp_core::{CompileError, CompileErrorKind, Diagnostic, FaultKind, FaultSite};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, TypeKind, Value};
use rustc_hash::FxHashSet;

use self::call_chain::CallChains;
use super::waiting::waiting_loops;
use crate::analysis::cfg::Cfg;
use crate::builtin::Builtin;
use crate::stepped::Mark;
use crate::{intrinsic, ir};

/// Says why a kernel cannot use a function or variable that is only declared.
pub type ExplainUndefined<'a> = &'a dyn Fn(Value<'_>) -> String;

/// Control flow must be reducible. Erases the optimiser's hints.
pub fn run<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    explain: ExplainUndefined<'_>,
) -> Result<(), CompileError> {
    let mut refusals = cpu_rules(explain).check(module, kernel);
    for function in module.functions().into_iter().filter(|f| !f.is_declaration() && *f != kernel) {
        for call in function.instructions() {
            if Builtin::called_by(call).is_some_and(Builtin::synchronises) {
                refusals.add(call, format!("a barrier or warp operation {NOT_INLINED}"));
            }
        }
        if !ir::is_per_thread(function) {
            for waiting in waiting_loops(&Cfg::new(function)).iter().filter(|it| it.is_evident) {
                let message = format!("a loop that waits for another thread {NOT_INLINED}");
                refusals.add(waiting.source, message);
            }
        }
    }
    refusals.into_result()?;
    let is_hint =
        |&call: &Value<'_>| intrinsic::name_of(call).is_some_and(|it| intrinsic::is_hint(&it));
    module
        .functions()
        .into_iter()
        .flat_map(Value::instructions)
        .filter(is_hint)
        .for_each(erase_hint);
    Ok(())
}

/// The instructions that the CPU cannot run.
pub fn unsupported<'c>(module: &Module<'c>, explain: ExplainUndefined<'_>) -> Vec<Value<'c>> {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    instructions.filter(|&it| problem(it, &cpu_rules(explain)).is_some()).collect()
}

fn cpu_rules(explain: ExplainUndefined<'_>) -> Rules<'_> {
    fn is_native(call: Value<'_>) -> bool {
        call.callee().is_some_and(|callee| {
            callee.attribute(AttributePlace::Function, HOST_SYMBOL_ATTRIBUTE).is_some()
                || Mark::of_function(callee).is_some()
        })
    }
    Rules { place: "the CPU", private_bytes: PRIVATE_BYTES, is_native: &is_native, explain }
}

/// What a target can run, beyond what portable IR promises.
pub struct Rules<'a> {
    /// Completes "is not supported on ...".
    pub place: &'a str,
    /// The most that one function may have.
    pub private_bytes: u64,
    /// Whether a call is of an intrinsic, an assembly text or a declaration that the target knows.
    pub is_native: &'a dyn Fn(Value<'_>) -> bool,
    pub explain: ExplainUndefined<'a>,
}

impl Rules<'_> {
    pub fn check<'c>(&self, module: &Module<'c>, kernel: Value<'c>) -> Refusals<'c> {
        let mut refusals = Refusals::new(kernel);
        for instructions in module.functions().into_iter().map(Value::instructions) {
            for &instruction in &instructions {
                problem(instruction, self).into_iter().for_each(|it| refusals.add(instruction, it));
            }
            let (needed, limit) = (private_bytes(module, &instructions), self.private_bytes);
            if needed > limit {
                let message = format!(
                    "each thread needs {needed} bytes of private memory; the limit is {limit}"
                );
                let located = instructions.iter().find(|&&at| ir::location(at).is_some());
                refusals.add_limit(*located.unwrap_or(&instructions[0]), message);
            }
        }
        refusals
    }
}

/// The reasons why one kernel cannot be compiled.
pub struct Refusals<'c> {
    kernel: Value<'c>,
    kind: CompileErrorKind,
    chains: Option<CallChains<'c>>,
    diagnostics: Vec<Diagnostic>,
}

impl<'c> Refusals<'c> {
    pub fn new(kernel: Value<'c>) -> Self {
        Self { kernel, kind: CompileErrorKind::Unsupported, chains: None, diagnostics: Vec::new() }
    }

    /// Needs the line tables. No call that stays a call may be erased between two uses.
    pub fn add(&mut self, instruction: Value<'c>, message: String) {
        let chains = self.chains.get_or_insert_with(|| CallChains::from(self.kernel));
        self.diagnostics.push(chains.error(instruction, message));
    }

    pub fn add_limit(&mut self, instruction: Value<'c>, message: String) {
        self.kind = CompileErrorKind::Limit;
        self.add(instruction, message);
    }

    /// In the order of the source.
    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let (mut diagnostics, mut seen) = (self.diagnostics, FxHashSet::default());
        // Inlining and unrolling copy a construct, and one way to reach it is enough.
        diagnostics.retain(|it| seen.insert((it.location.clone(), it.message.clone())));
        diagnostics.sort_by_key(|it| it.location.clone().map(|at| (at.file, at.line, at.column)));
        diagnostics
    }

    pub fn into_result(self) -> Result<(), CompileError> {
        let (kind, diagnostics) = (self.kind, self.into_diagnostics());
        if diagnostics.is_empty() { Ok(()) } else { Err(CompileError { kind, diagnostics }) }
    }
}

pub fn private_bytes(module: &Module<'_>, instructions: &[Value<'_>]) -> u64 {
    let allocas = instructions.iter().filter(|instruction| instruction.is(Opcode::LLVMAlloca));
    allocas.map(|&alloca| alloca_bytes(module, alloca)).fold(0, u64::saturating_add)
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

pub fn erase_hint(call: Value<'_>) {
    if call.is_used() {
        call.replace_all_uses_with(call.ty().poison());
    }
    call.erase();
}

fn problem(instruction: Value<'_>, rules: &Rules<'_>) -> Option<String> {
    let Rules { place, explain, .. } = rules;
    use Opcode::*;
    let unsupported = |what: &str| Some(format!("{what} is not supported on {place}"));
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
        LLVMCall if (rules.is_native)(instruction) => None,
        LLVMCall => {
            let Some(callee) = instruction.callee() else {
                return unsupported(match instruction.called_value().is_constant() {
                    true => "a call through an invalid pointer",
                    false => "inline assembly",
                });
            };
            match (Builtin::of_function(callee), callee.intrinsic_name()) {
                (Some(_), _) => None,
                (_, Some(name)) if intrinsic::is_supported(&name) => None,
                (_, Some(name)) => unsupported(&format!("the intrinsic `{name}`")),
                _ if callee
                    .attribute(AttributePlace::Function, HOST_SYMBOL_ATTRIBUTE)
                    .is_some() =>
                {
                    unsupported("a call of a host symbol")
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
