//! What a stepped image holds beside the kernel: its place, its entry point and its directory.

use std::mem::offset_of;

use anywarp_core::CompileError;
use anywarp_core::stepped_abi::{DIRECTORY_SUFFIX, Description, Place};
use anywarp_llvm::{AttributePlace, Module, Value};
use rustc_hash::FxHashMap;

use super::Job;
use super::hooks::Hooks;
use super::variables::Variables;
use crate::builtin::Builtin;
use crate::code::Code;
use crate::{ir, schedule};

pub fn lower_queries<'c>(hooks: &Hooks<'_, 'c>, variables: &Variables<'c>) {
    for function in hooks.module.functions() {
        let axis = |field: usize, dimension: usize| field + dimension * size_of::<u32>();
        let offset = match Builtin::of_function(function) {
            Some(Builtin::ThreadId(d)) => axis(offset_of!(Place, thread), d),
            Some(Builtin::BlockId(d)) => axis(offset_of!(Place, block), d),
            Some(Builtin::BlockDim(d)) => axis(offset_of!(Place, block_dim), d),
            Some(Builtin::GridDim(d)) => axis(offset_of!(Place, grid), d),
            Some(Builtin::LaneId) => offset_of!(Place, lane),
            Some(Builtin::Dimensions) => offset_of!(Place, dimensions),
            Some(Builtin::DynamicSharedSize) => offset_of!(Place, dynamic_shared_bytes),
            Some(Builtin::State) => offset_of!(Place, state),
            Some(Builtin::DynamicShared) => {
                let calls = ir::calls_of(function).into_iter();
                calls
                    .zip(variables.dynamic_shared.into_iter().cycle())
                    .for_each(|(it, to)| it.replace_with(to));
                continue;
            }
            _ => continue,
        };
        for call in ir::calls_of(function) {
            call.replace_with(hooks.before(call).place_field(offset, call.ty()));
        }
    }
}

pub fn write_entry<'c>(
    hooks: &Hooks<'_, 'c>,
    kernel: Value<'c>,
    resumes: bool,
    job: &Job<'_>,
) -> Result<(), CompileError> {
    let (module, context) = (hooks.module, hooks.module.context());
    let entry = module.add_function(job.entry, context.void().function(&[context.pointer(0)]));
    let code = Code::new(module, entry);
    if resumes {
        let field = code.add_constant_bytes(hooks.place, offset_of!(Place, frame) as i64);
        let frame = code.load(context.pointer(0), field);
        code.if_then(code.is_non_zero(frame), || {
            code.call(module.intrinsic("llvm.coro.resume", &[]), &[frame]);
            code.ret(None);
        });
    }
    code.call(kernel, &schedule::load_arguments(&code, job.signature, kernel, entry.parameter(0))?);
    code.ret(None);
    // The code generator takes some names for the C library's.
    kernel.set_name(&format!("{}.thread", job.signature.symbol));
    Ok(())
}

pub fn write_directory<'c>(
    hooks: &Hooks<'_, 'c>,
    variables: &Variables<'c>,
    description: &Description,
    job: &Job<'_>,
) -> Result<(), CompileError> {
    let (module, context) = (hooks.module, hooks.module.context());
    let (pointer, long) = (context.pointer(0), context.int(64));
    let name = format!("{}{DIRECTORY_SUFFIX}", job.entry);
    let code = Code::new(module, module.add_function(&name, pointer.function(&[])));
    let add = |value: Value<'c>| {
        let variable = module.add_global("anywarp.directory", value.ty(), 0);
        variable.set_initialiser(value);
        variable.internalise();
        variable
    };
    let table = |entries: &[Value<'c>]| {
        let words = Vec::from_iter(entries.iter().map(|&it| code.pointer_cast(it, long)));
        add(long.constant_array(&words))
    };
    let bytes = description.to_bytes();
    let bytes = bytes.ok_or_else(|| CompileError::internal("a kernel cannot be described"))?;
    let addresses = variables.list.iter().map(|(_, address)| address.unwrap_or(pointer.zero()));
    code.ret(Some(table(&[
        hooks.place,
        add(context.const_bytes(&bytes)),
        context.const_i64(bytes.len() as u64),
        table(&Vec::from_iter(addresses)),
    ])));
    Ok(())
}

/// Keeps the code as it is written, and shows the place as `threadIdx` and the like.
pub fn prepare_for_debugger<'c>(module: &Module<'c>, place: Value<'c>, job: &Job<'_>) {
    let context = module.context();
    for function in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        // A Rust kernel is ours, around the entry that rustc described.
        function.adopt_subprogram();
        for name in ["alwaysinline", "optsize", "minsize"] {
            function.remove_attribute(AttributePlace::Function, name);
        }
        let marks = [
            context.attribute("optnone", 0),
            context.attribute("noinline", 0),
            context.string_attribute("frame-pointer", "all"),
        ];
        marks.into_iter().for_each(|it| function.add_attribute(AttributePlace::Function, it));
    }
    // clang tells a GPU's debugger which memory a variable is in, and here there is only one.
    module.globals().into_iter().for_each(Value::clear_debug_expressions);
    let offsets =
        FxHashMap::from_iter(job.globals.iter().map(|it| (it.symbol.as_str(), it.offset)));
    module.describe_moves(place, offset_of!(Place, state), |symbol| offsets.get(symbol).copied());
    let fields = [
        ("threadIdx", offset_of!(Place, thread)),
        ("blockIdx", offset_of!(Place, block)),
        ("blockDim", offset_of!(Place, block_dim)),
        ("gridDim", offset_of!(Place, grid)),
    ];
    module.describe_triples(place, &fields);
}
