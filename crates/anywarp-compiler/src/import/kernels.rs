//! Kernels: their signatures, and the one form that their parameters have in portable IR.

use anywarp_core::portable::{KERNEL_ATTRIBUTE, MARKED_RETURNS_ATTRIBUTE};
use anywarp_core::{CompileError, Parameter, Scalar, Signature, Type, cpu_abi, limits};
use anywarp_llvm::{AttributePlace, Builder, Module, Value};
use rustc_hash::FxHashMap;

use super::builtins::Builtins;
use super::{ir_signature, names, nvvm, refusal};
use crate::frontend::KernelSource;
use crate::link::forward::copy_abi_attributes;

/// LLVM's numbers for `ptx_kernel`, `spir_kernel` and `amdgpu_kernel`.
const KERNEL_CONVENTIONS: [u32; 3] = [71, 76, 91];

/// Marks the kernels and gives them portable parameters. One that `sources` lacks is described
/// from its IR.
pub(super) fn unify(
    module: &Module<'_>,
    sources: Vec<KernelSource>,
) -> Result<Vec<Signature>, CompileError> {
    let mut sources: FxHashMap<_, _> = sources.into_iter().map(|k| (k.symbol.clone(), k)).collect();
    let mut signatures = Vec::new();
    for function in module.functions() {
        let is_kernel = KERNEL_CONVENTIONS.contains(&function.calling_convention())
            || function.attribute(AttributePlace::Function, KERNEL_ATTRIBUTE).is_some();
        function.remove_attribute(AttributePlace::Function, KERNEL_ATTRIBUTE);
        if !is_kernel || function.is_declaration() {
            continue;
        }
        check_form(module, function)?;
        let source = match sources.remove(&function.name()) {
            Some(source) => source,
            None => ir_signature::describe(module, function)?,
        };
        let marked_returns = source.return_lines.is_some().then_some(MARKED_RETURNS_ATTRIBUTE);
        let signature = signature(module, function, source)?;
        let kernel = with_portable_parameters(module, function, &signature);
        for name in [KERNEL_ATTRIBUTE].into_iter().chain(marked_returns) {
            kernel.add_attribute(
                AttributePlace::Function,
                module.context().string_attribute(name, ""),
            );
        }
        nvvm::keep_directives(module, function, kernel);
        signatures.push(signature);
    }
    // clang emits a file's kernels in an order of its own.
    signatures.sort_by_key(|s| s.location.as_ref().map(|at| (at.file.clone(), at.line, at.column)));
    Ok(signatures)
}

fn check_form<'c>(module: &Module<'c>, kernel: Value<'c>) -> Result<(), CompileError> {
    let (ty, name) = (kernel.value_type(), names::source_name(kernel));
    let message = if module.function(&kernel.name().replace('\0', "")) != Some(kernel) {
        "a kernel must have a name, in UTF-8 and with no NUL".into()
    } else if !ty.return_type().is_void() || ty.is_variadic() {
        format!("the kernel `{name}` must return void and have fixed parameters, but is `{ty}`")
    } else {
        return Ok(());
    };
    Err(CompileError::invalid(names::definition(kernel), message))
}

fn signature<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    source: KernelSource,
) -> Result<Signature, CompileError> {
    let KernelSource { name, symbol, location, parameters: sources, .. } = source;
    if sources.len() != function.parameters().len() {
        let message = format!("the kernel `{name}` has a parameter of no size");
        return Err(CompileError::unsupported(location, message));
    }
    let (mut parameters, mut end, mut widest) = (Vec::new(), 0_u64, 1);
    for (index, source) in sources.into_iter().enumerate() {
        let (mut ty, mut align) = (source.ty, source.align);
        if let Some(kind) = source.handle_kind {
            let which =
                if source.name.is_empty() { index.to_string() } else { source.name.clone() };
            let message = format!(
                "{kind} are not supported, and parameter `{which}` of `{name}` is `{}`",
                source.type_name
            );
            refusal::function(module, function, &message);
            (ty, align) = (Type::Pointer { element: None, pointee_align: 1, read_only: false }, 8);
        } else if let Type::Local { .. } = ty {
            align = ty.size();
        }
        let offset = end.next_multiple_of(align);
        (end, widest) = (offset.saturating_add(ty.size()), widest.max(align));
        if end > limits::ARGUMENT_BYTES || align > cpu_abi::ALIGN {
            let message = format!(
                "the parameters of `{name}` may take at most {} KiB, aligned to at most {} bytes",
                limits::ARGUMENT_BYTES >> 10,
                cpu_abi::ALIGN
            );
            return Err(CompileError::limit(location, message));
        }
        parameters.push(Parameter {
            name: source.name,
            type_name: source.type_name,
            ty,
            offset,
            align,
        });
    }
    let argument_bytes = end.next_multiple_of(widest);
    let (required_block, max_block_threads) =
        (required_block(function), max_block_threads(function));
    Ok(Signature {
        name,
        symbol,
        location,
        parameters,
        argument_bytes,
        required_block,
        max_block_threads,
    })
}

/// The numbers in an attribute such as `"nvvm.maxntid"="16,16"`.
fn attribute_numbers(function: Value<'_>, key: &str) -> Option<Vec<u32>> {
    let (_, list) = function.attribute(AttributePlace::Function, key)?.as_string()?;
    list.split(',').map(|number| number.trim().parse().ok()).collect()
}

fn required_block(function: Value<'_>) -> Option<[u32; 3]> {
    let from_opencl = || {
        let sizes = function.attached_operands("reqd_work_group_size").into_iter();
        sizes.map(|size| size?.as_u64()?.try_into().ok()).collect()
    };
    let sizes: Vec<u32> = attribute_numbers(function, "nvvm.reqntid").or_else(from_opencl)?;
    (!sizes.is_empty()).then(|| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

fn max_block_threads(function: Value<'_>) -> Option<u32> {
    match attribute_numbers(function, "nvvm.maxntid") {
        Some(sizes) => Some(sizes.into_iter().fold(1, u32::saturating_mul)),
        None => attribute_numbers(function, "amdgpu-flat-work-group-size")?.get(1).copied(),
    }
}

fn is_passed_as_bytes(parameter: &Parameter) -> bool {
    !matches!(
        parameter.ty,
        Type::Scalar(_) | Type::Pointer { .. } | Type::Local { .. } | Type::Length { .. }
    )
}

/// Returns the kernel: `function` itself where it can serve, or else a wrapper that takes its name.
fn with_portable_parameters<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    signature: &Signature,
) -> Value<'c> {
    let context = module.context();
    let portable_type = |(parameter, old): (&Parameter, Value<'c>)| match parameter.ty {
        // CUDA's 16-bit floats are structs, which clang passes in memory.
        Type::Scalar(Scalar::F16) => context.f16(),
        Type::Scalar(Scalar::BF16) => context.bf16(),
        Type::Scalar(_) | Type::Length { .. } => old.ty(),
        Type::Pointer { .. } if old.ty().is_pointer() => old.ty(),
        Type::Local { .. } => context.int(32),
        _ => context.pointer(0),
    };
    let types: Vec<_> =
        signature.parameters.iter().zip(function.parameters()).map(portable_type).collect();
    let ty = context.void().function(&types);

    let places = (0..).map(AttributePlace::Parameter).zip(&signature.parameters);
    let as_bytes: Vec<_> = places.filter(|(_, parameter)| is_passed_as_bytes(parameter)).collect();
    // With no other caller, the function can work on the kernel's own copy of an argument.
    if !function.is_used() {
        for &(place, _) in &as_bytes {
            function.remove_attribute(place, "byval");
            function.remove_attribute(place, "byref");
        }
    }
    let can_serve = ty == function.value_type() && !function.is_used();
    let kernel = if can_serve { function } else { wrap(module, function, ty, signature) };
    for (place, parameter) in as_bytes {
        let bytes = context.int(8).array(parameter.ty.size());
        kernel.add_attribute(place, context.type_attribute("byval", bytes));
        kernel.add_attribute(place, context.attribute("align", parameter.align));
    }
    kernel
}

fn wrap<'c>(
    module: &Module<'c>,
    body: Value<'c>,
    ty: anywarp_llvm::Type<'c>,
    signature: &Signature,
) -> Value<'c> {
    let context = module.context();
    body.set_name(&format!("{}.body", signature.symbol));
    for name in ["optnone", "noinline"] {
        body.remove_attribute(AttributePlace::Function, name);
    }
    body.add_attribute(AttributePlace::Function, context.attribute("alwaysinline", 0));
    let kernel = module.add_function(&signature.symbol, ty);
    kernel.add_attribute(AttributePlace::Function, context.attribute("convergent", 0));

    let builtins = Builtins::new(module, Builder::at_end(context, kernel.append_block()));
    let builder = &builtins.builder;
    let argument = |(index, parameter): (u32, &Parameter)| {
        let (given, wanted) = (kernel.parameter(index), body.parameter(index).ty());
        if let Type::Local { .. } = parameter.ty {
            let offset = builder.resize(given, context.int(64));
            builder.add_bytes(builtins.call("shared.dynamic", &[]), offset)
        } else if is_passed_as_bytes(parameter) {
            match wanted.is_pointer() {
                true => builder.pointer_cast(given, wanted),
                false => builder.load_aligned(wanted, given, parameter.align as u32),
            }
        } else if given.ty() == wanted {
            let place = AttributePlace::Parameter(index);
            body.attributes(place).into_iter().for_each(|a| kernel.add_attribute(place, a));
            given
        } else if given.ty().is_float() {
            let copy = builder.alloca(given.ty());
            builder.store(given, copy);
            builder.pointer_cast(copy, wanted)
        } else {
            // A handle, whose kernel is refused.
            wanted.poison()
        }
    };
    let arguments: Vec<_> = (0..).zip(&signature.parameters).map(argument).collect();
    copy_abi_attributes(body, builder.call(body, &arguments));
    builder.ret(None);
    kernel
}
