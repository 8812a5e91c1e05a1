//! Compiles a kernel as scalar code for one thread, for the checker or a debugger. The host switches
//! between threads; [`anywarp_core::stepped_abi`] is the contract.
//!
//! Nothing that exploits undefined behaviour runs before the accesses have their hooks.

mod accesses;
mod hooks;
mod image;
mod marks;
mod order;
mod origins;
mod partial;
mod private;
mod resuming;
mod shuffles;
mod variables;
mod waits;

use anywarp_core::portable::{HOST_SYMBOL_ATTRIBUTE, MARKED_RETURNS_ATTRIBUTE};
use anywarp_core::stepped_abi::{Description, Excused, Hook, MOST_SITES, SiteKind};
use anywarp_core::{CompileError, FaultKind, Global, Signature};
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode, Value};

use self::accesses::Accesses;
use self::hooks::Hooks;
pub(crate) use self::marks::Mark;
pub use self::marks::mark;
use self::order::Order;
use self::variables::Variables;
use crate::analysis::threads::ThreadLayout;
use crate::builtin::Builtin;
use crate::scalar::regions::CANONICAL_FORM;
use crate::scalar::simplify;
use crate::scalar::validate::{self, ExplainUndefined, FaultSites};
use crate::{Vectorised, intrinsic, ir};

pub struct Job<'a> {
    pub signature: &'a Signature,
    /// The name to give the [`anywarp_core::stepped_abi::Entry`].
    pub entry: &'a str,
    pub globals: &'a [Global],
    /// The module must then have been through [`mark`].
    pub checks: bool,
    pub has_debug_info: bool,
    pub explain_undefined: ExplainUndefined<'a>,
    /// Gives a variable's name in the source.
    pub name_of: &'a dyn Fn(Value<'_>) -> String,
}

/// Replaces the job's kernel with an entry point and its directory. `module` is as for
/// [`vectorise`](crate::vectorise), and the result is ready for the code generator.
pub fn compile(module: &Module<'_>, job: &Job<'_>) -> Result<Vectorised, CompileError> {
    let kernel = kernel_of(module, job)?;
    let passes = |names: &str| module.run_passes(names, None).map_err(CompileError::internal);
    let original = module.clone();
    let functions = || module.functions().into_iter().filter(|it| !it.is_declaration());

    simplify::copy_by_value_parameters(module, kernel);
    simplify::plan_inlining(module, kernel, None);
    if job.checks {
        partial::narrow(module);
        passes("globaldce,function(mem2reg),always-inline,globaldce,function(mem2reg)")?;
        private::split_variables(module)?;
    } else {
        passes("globaldce,always-inline,globaldce")?;
    }
    passes(&format!("function(lower-expect,lower-constant-intrinsics,{CANONICAL_FORM})"))?;
    drop_dead_refusals(module, kernel, &original, job)?;
    functions().for_each(|function| withdraw_promises(module, function));

    let variables = Variables::new(module, job)?;
    let (hooks, mut faults) = (Hooks::new(module), FaultSites::default());
    faults.number_traps(module);
    let mut accesses = Accesses::new(&hooks, &variables, kernel);
    for function in [kernel].into_iter().chain(functions().filter(|&it| it != kernel)) {
        let order = Order::new(module, function, function == kernel, job.checks)?;
        let mut waits = waits::Waits::new(&hooks, &order, job.checks);
        for (block, instruction) in order.instructions() {
            waits.visit(block, instruction);
            if job.checks {
                accesses.visit(instruction, order.polls(block, instruction));
            }
        }
        if job.checks {
            accesses.finish(function);
        }
        waits.finish();
        if function != kernel {
            let fault = faults.add(FaultKind::StackOverflow, validate::first_location(function));
            let start = hooks.at_start_of(function);
            start.call(Hook::Enter, SiteKind::Other, &[module.context().const_i32(fault)]);
        }
    }
    let (written, writes_anywhere) = accesses.written();
    marks::erase(module);
    image::lower_queries(&hooks, &variables);

    let has_attribute =
        |it: Value<'_>, name| it.attribute(AttributePlace::Function, name).is_some();
    let calls_host =
        module.functions().into_iter().any(|it| has_attribute(it, HOST_SYMBOL_ATTRIBUTE));
    let is_bounded = !calls_host && functions().all(|it| it == kernel || ir::is_per_thread(it));
    let frame = |function: Value<'_>| {
        // Unoptimised code may give every value a slot of its own.
        let instructions = function.instructions();
        validate::private_bytes(module, &instructions) + 256 * instructions.len() as u64
    };
    let resumes = !job.has_debug_info && resuming::is_worthwhile(&hooks, kernel);
    let waits = [Hook::Warp, Hook::Rejoin, Hook::Yield].into_iter();
    let mut waits = waits.chain((!resumes).then_some(Hook::Barrier));
    let description = Description {
        is_checked: job.checks,
        has_debug_info: job.has_debug_info,
        variables: variables.describe(&written),
        writes_anywhere,
        is_repeatable: !calls_host
            && !hooks.has_called(Hook::Allocate)
            && !hooks.has_called(Hook::Free),
        excused: match has_attribute(kernel, MARKED_RETURNS_ATTRIBUTE) {
            _ if module.metadata_lists().iter().any(|it| it.0 == "opencl.ocl.version") => {
                Excused::Never
            }
            true => Excused::AfterReturn,
            false => Excused::Always,
        },
        waits_in_hooks: waits.any(|hook| hooks.has_called(hook)),
        stack_bytes: is_bounded.then(|| functions().map(frame).sum()),
        sites: hooks.take_sites(),
    };
    if description.sites.len() > MOST_SITES {
        let message = format!("a checked kernel may have at most {MOST_SITES} accesses and waits");
        return Err(CompileError::limit(job.signature.location.clone(), message));
    }
    // Another kernel of the image has a place and sites of its own.
    for function in functions() {
        function.clear_comdat();
        function.internalise();
    }
    image::write_entry(&hooks, kernel, resumes, job)?;
    image::write_directory(&hooks, &variables, &description, job)?;
    if job.has_debug_info {
        image::prepare_for_debugger(module, hooks.place, job);
    } else {
        module.strip_debug_info();
        passes("function(sroa<modify-cfg>,early-cse,simplifycfg,adce)")?;
        if resumes {
            resuming::run(&hooks, kernel)?;
        }
        passes("globaldce")?;
    }
    let static_shared_bytes = variables.static_shared_bytes;
    Ok(Vectorised { static_shared_bytes, arena_bytes: 0, fault_sites: faults.0 })
}

fn kernel_of<'c>(module: &Module<'c>, job: &Job<'_>) -> Result<Value<'c>, CompileError> {
    let kernel = module.function(&job.signature.symbol);
    kernel.ok_or_else(|| CompileError::internal("the unit lacks one of its kernels"))
}

/// Refuses just what the vectoriser would. It optimises first, so what it accepts and this code
/// could not run is dead, and becomes a trap.
fn drop_dead_refusals<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
    original: &Module<'c>,
    job: &Job<'_>,
) -> Result<(), CompileError> {
    if validate::run(module, kernel, job.explain_undefined).is_ok() {
        return Ok(());
    }
    marks::erase(original);
    let copy = kernel_of(original, job)?;
    crate::simplify_and_validate(
        original,
        copy,
        ThreadLayout { block: None },
        job.explain_undefined,
    )?;
    // A vendor's intrinsic may be computed beside the portable result, and then not chosen.
    module.run_passes("function(instsimplify,dce)", None).map_err(CompileError::internal)?;
    for instruction in validate::unsupported(module, job.explain_undefined) {
        let builder = Builder::before(module.context(), instruction);
        if instruction.is(Opcode::LLVMPHI) || instruction.next_instruction().is_none() {
            continue;
        }
        Builtin::Trap.call(module, &builder, module.context().void(), &[]);
        if instruction.is_used() {
            instruction.replace_all_uses_with(instruction.ty().poison());
        }
        instruction.erase();
    }
    Ok(())
}

/// A faulty kernel keeps no promise, and hooks do what no function of the source said it would.
fn withdraw_promises<'c>(module: &Module<'c>, function: Value<'c>) {
    use Opcode::*;
    for target in ir::calls_of(function).into_iter().chain([function]) {
        for name in ["memory", "willreturn", "mustprogress", "nosync", "nofree", "speculatable"] {
            target.remove_attribute(AttributePlace::Function, name);
        }
        let parameters = (0..function.parameters().len() as u32).map(AttributePlace::Parameter);
        for place in parameters.chain([AttributePlace::Return]) {
            for name in ["noalias", "nonnull", "dereferenceable", "noundef", "captures"] {
                target.remove_attribute(place, name);
            }
        }
    }
    for instruction in function.instructions() {
        instruction.remove_metadata("llvm.loop");
        match instruction.opcode() {
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl) => instruction.allow_signed_wrap(),
            Some(LLVMLoad) => ["invariant.load", "range", "nonnull", "noundef"]
                .into_iter()
                .for_each(|kind| instruction.remove_metadata(kind)),
            Some(LLVMUnreachable) => {
                let builder = Builder::before(module.context(), instruction);
                Builtin::Trap.call(module, &builder, module.context().void(), &[]);
            }
            _ if intrinsic::name_of(instruction).is_some_and(|it| intrinsic::is_hint(&it)) => {
                validate::erase_hint(instruction);
            }
            _ => {}
        }
    }
}
