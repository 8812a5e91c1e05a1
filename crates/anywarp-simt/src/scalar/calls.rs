//! Functions that were not inlined, such as recursive ones. They stay scalar, and are called once
//! per lane with two more arguments: the block's context and the thread's index.

use anywarp_llvm::{AttributePlace, Builder, IntTest, Module, Opcode, Value};

use crate::analysis::cfg::Cfg;
use crate::builtin::Builtin;
use crate::code::Code;
use crate::environment::Environment;
use crate::{LANES, ir};

/// Has the function's loops look whether the launch is over. This needs the line tables.
pub fn allow_stopping<'c>(module: &Module<'c>, function: Value<'c>) {
    // The runtime library's loops end by themselves, and one may hold a lock.
    let has_lines = function.instructions().iter().any(|it| !it.source_lines().is_empty());
    if ir::is_per_thread(function) && !has_lines {
        return;
    }
    let (cfg, context) = (Cfg::new(function), module.context());
    let headers = (0..cfg.blocks.len()).filter(|block| cfg.loops.contains_key(block));
    for start in headers.filter_map(|header| cfg.blocks[header].first_ordinary()) {
        Builtin::StopOnFault.call(module, &Builder::before(context, start), context.void(), &[]);
    }
}

/// `functions` pairs each with the fault site that reports its stack overflow.
pub fn run<'c>(module: &Module<'c>, functions: &[(Value<'c>, u32)]) {
    let extended: Vec<_> = functions.iter().map(|&(f, site)| (extend(module, f), site)).collect();
    for (function, overflow_site) in extended {
        lower_builtins(module, function, overflow_site);
    }
}

/// Replaces `old` with a function that has the two added parameters, and its calls likewise.
fn extend<'c>(module: &Module<'c>, old: Value<'c>) -> Value<'c> {
    let context = module.context();
    let (result, mut types) = (old.value_type().return_type(), old.value_type().parameter_types());
    let places =
        (0..types.len() as u32).map(AttributePlace::Parameter).chain([AttributePlace::Return]);
    let copy_attributes = |to: Value<'c>| {
        for place in places.clone() {
            old.attributes(place)
                .into_iter()
                .for_each(|attribute| to.add_attribute(place, attribute));
        }
    };
    types.extend([context.pointer(0), context.int(32)]);
    let new = module.add_function("per_thread", result.function(&types));
    new.take_body_from(old);
    new.internalise();
    copy_attributes(new);
    old.parameters()
        .into_iter()
        .zip(new.parameters())
        .for_each(|(a, b)| a.replace_all_uses_with(b));
    if let Some(mark) = old.attribute(AttributePlace::Function, ir::CHECK) {
        new.add_attribute(AttributePlace::Function, mark);
        // Inlined, it would hold registers in the code around it.
        new.add_attribute(AttributePlace::Function, context.attribute("noinline", 0));
    }
    for call in ir::calls_of(old) {
        let builder = Builder::before(context, call);
        let mut arguments = call.arguments();
        if ir::is_check(call) {
            // They are computed only when it fails.
            arguments.extend(types[arguments.len()..].iter().map(|ty| ty.poison()));
            builder.call(new, &arguments);
            call.erase();
            continue;
        }
        arguments.push(Builtin::CallContext.call(module, &builder, context.pointer(0), &[]));
        arguments.push(Builtin::LinearThreadId.call(module, &builder, context.int(32), &[]));
        let new_call = builder.call(new, &arguments);
        copy_attributes(new_call);
        // A fault unwinds by returning, so each caller must look for one.
        Builtin::StopOnFault.call(module, &builder, context.void(), &[]);
        call.replace_with(new_call);
    }
    old.erase();
    new
}

fn lower_builtins<'c>(module: &Module<'c>, function: Value<'c>, overflow_site: u32) {
    let instructions = function.instructions();
    let (Some(body), [.., context, thread]) = (function.entry_block(), &function.parameters()[..])
    else {
        return;
    };
    let code = Code::new(module, function);
    let environment = Environment::from_call_context(&code, *context);
    let result = function.value_type().return_type();
    let stop = || _ = code.ret((!result.is_void()).then(|| result.zero()));
    let fault = |site| {
        environment.record_fault(&code, site, *thread);
        stop();
    };
    let stack = code.call(module.intrinsic("llvm.stacksave", &[context.ty()]), &[]);
    let exhausted = code.icmp(IntTest::LLVMIntULT, stack, environment.stack_limit);
    code.if_then(exhausted, || fault(code.i32(overflow_site)));
    code.jump(body);

    for instruction in instructions {
        if instruction.is(Opcode::LLVMAlloca) {
            code.move_to_prologue(instruction);
        }
        let Some(builtin) = Builtin::called_by(instruction) else { continue };
        code.split_before(instruction);
        let lane = || code.and(*thread, code.i32(LANES - 1));
        let value = match builtin {
            Builtin::Fault => {
                code.if_then(code.context().const_bool(true), || fault(instruction.operand(0)));
                None
            }
            Builtin::StopOnFault => {
                code.if_then(environment.has_fault(&code), stop);
                None
            }
            Builtin::CallContext => Some(*context),
            Builtin::LinearThreadId => Some(*thread),
            Builtin::LaneId => Some(lane()),
            Builtin::ActiveLanes => Some(code.shl(code.i32(1), lane())),
            Builtin::ThreadId(dimension) => Some(environment.thread_id(&code, dimension, *thread)),
            _ => environment.query(&code, builtin, instruction.ty()),
        };
        code.jump(instruction.block());
        value.inspect(|&value| instruction.replace_all_uses_with(value));
        instruction.erase();
    }
}
