//! The kernel that runs destructors.
//!
//! Those still to run are a chain in the module's state. It starts as `llvm.global_dtors` in reverse,
//! and `__cxa_atexit` pushes on its front. A compiler writes one call of that for each object, so
//! each call has a link of its own and no heap is needed. The kernel unlinks a destructor before
//! calling it, and can therefore be launched again after a fault.

use anywarp_core::{AddressSpace, Location, Signature};
use anywarp_llvm::{Builder, Module, Type, Value};

use super::builtins::Builtins;
use super::{constructors, direct_calls, refusal};

pub(super) const REGISTER: &str = "__cxa_atexit";

/// The number that ends the chain. A link that holds 0 has not been registered.
const END: u32 = 1;

/// The variables of one call of `__cxa_atexit`.
struct Link<'c> {
    next: Value<'c>,
    object: Value<'c>,
    /// The destructor itself, or else a variable that holds it.
    function: Value<'c>,
}

/// `listed` is in the order of construction. Dead code must be gone.
pub(super) fn build_kernel<'c>(
    module: &Module<'c>,
    listed: &[Value<'c>],
    file: &Location,
) -> Option<Signature> {
    let (context, pointer) = (module.context(), module.context().pointer(0));
    let int = context.int(32);
    let register = module.function(REGISTER).filter(|function| function.is_declaration());
    let mut registrations = register.map(direct_calls).unwrap_or_default();
    registrations.retain(|call| {
        let arguments = call.arguments();
        let fits = call.ty() == int
            && arguments.len() == 3
            && arguments[..2].iter().all(|it| it.ty().is_pointer());
        if !fits {
            refusal::at(module, *call, "`__cxa_atexit` must have the type `i32 (ptr, ptr, ptr)`");
        }
        fits
    });
    if listed.is_empty() && registrations.is_empty() {
        return None;
    }
    let head = add_variable(module, int);
    head.set_initialiser(context.const_i32(END + listed.len() as u32));

    let (signature, builder) = constructors::new_kernel(module, "global destructors", file);
    let kernel = builder.block().function();
    let [again, done] = [(); 2].map(|()| kernel.append_block());
    builder.jump(again);
    Builder::at_end(context, done).ret(None);
    builder.move_to_end(again);
    let switch = builder.switch(builder.load(int, head), done);
    let start_case = |number: u32| {
        let block = kernel.append_block();
        switch.add_case(context.const_i32(number), block);
        builder.move_to_end(block);
    };
    // The store must happen even though a fault, which LLVM cannot foresee, may follow.
    let unlink = |next| builder.store(next, head).set_volatile(true);

    for (number, &function) in (END + 1..).zip(listed) {
        start_case(number);
        unlink(context.const_i32(number - 1));
        constructors::call(&builder, function);
        builder.jump(again);
    }
    for (number, call) in (END + 1 + listed.len() as u32..).zip(registrations) {
        let link = replace_registration(module, call, head, number);
        start_case(number);
        unlink(builder.load(int, link.next));
        let object = builder.load(pointer, link.object);
        if link.function.is_function() {
            let ty = link.function.value_type().parameter_types();
            builder.call(link.function, &[builder.pointer_cast(object, ty[0])]);
        } else {
            let ty = context.void().function(&[pointer]);
            builder.call_address(ty, builder.load(pointer, link.function), &[object]);
        }
        builder.jump(again);
    }
    Some(signature)
}

fn add_variable<'c>(module: &Module<'c>, ty: Type<'c>) -> Value<'c> {
    let variable = module.add_global(".destructors", ty, AddressSpace::Global as u32);
    variable.set_initialiser(ty.zero());
    variable.internalise();
    variable
}

fn replace_registration<'c>(
    module: &Module<'c>,
    call: Value<'c>,
    head: Value<'c>,
    number: u32,
) -> Link<'c> {
    let (context, pointer) = (module.context(), module.context().pointer(0));
    let (int, destructor) = (context.int(32), call.operand(0));
    let is_known = destructor.is_function()
        && matches!(destructor.parameters()[..], [only] if only.ty().is_pointer());
    let link = Link {
        next: add_variable(module, int),
        object: add_variable(module, pointer),
        function: if is_known { destructor } else { add_variable(module, pointer) },
    };

    let builtins = Builtins::before(module, call);
    let builder = &builtins.builder;
    // A link that was pushed twice would make the chain endless.
    let repeated = builder.split_before(call).function().append_block();
    builder.branch(builder.is_non_zero(builder.load(int, link.next)), repeated, call.block());
    builder.move_to_end(repeated);
    builtins.call("trap", &[]);
    builder.unreachable();

    builder.move_before(call);
    builder.store(builder.pointer_cast(call.operand(1), pointer), link.object);
    if !is_known {
        builder.store(builder.pointer_cast(destructor, pointer), link.function);
    }
    builder.store(builder.load(int, head), link.next);
    builder.store(context.const_i32(number), head);
    call.replace_with(int.zero());
    link
}
