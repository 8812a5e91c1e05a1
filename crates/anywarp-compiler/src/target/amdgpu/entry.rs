//! The calling conventions of kernels and of the functions that stay calls.

use anywarp_core::limits::BLOCK_THREADS;
use anywarp_core::portable::KERNEL_ATTRIBUTE;
use anywarp_core::{AddressSpace, Signature};
use anywarp_llvm::{AttributePlace, Builder, Module, Type, Value};
use anywarp_simt::portable::calls_of;

/// LLVM's number for `amdgpu_kernel`.
pub(super) const KERNEL_CONVENTION: u32 = 91;

/// How a kernel receives one parameter.
enum Passing<'c> {
    Plain,
    /// Only global memory has addresses that the host can pass.
    Global,
    /// In place, in the argument buffer.
    Bytes {
        ty: Type<'c>,
        align: u32,
    },
    /// In place too, because AMDGPU would align such an integer to only 8 bytes.
    WideInteger {
        align: u32,
    },
}

impl<'c> Passing<'c> {
    fn of(module: &Module<'c>, kernel: Value<'c>, index: u32) -> Self {
        let (place, ty) = (AttributePlace::Parameter(index), kernel.parameter(index).ty());
        match kernel.attribute(place, "byval") {
            Some(byval) => {
                let align = kernel.attribute(place, "align").map_or(1, |it| it.number() as u32);
                Self::Bytes { ty: byval.ty(), align }
            }
            None if ty.address_space() == Some(AddressSpace::Generic as u32) => Self::Global,
            None if ty.int_bits() > Some(64) => {
                Self::WideInteger { align: module.layout().align_of(ty) }
            }
            None => Self::Plain,
        }
    }
}

/// Replaces `old` with an `amdgpu_kernel` whose parameters lie at the signature's offsets.
pub(super) fn make_kernel<'c>(
    module: &Module<'c>,
    old: Value<'c>,
    signature: &Signature,
    block: Option<[u32; 3]>,
) {
    let context = module.context();
    let parameters: Vec<_> =
        (0..).zip(old.parameters()).map(|(at, it)| (it, Passing::of(module, old, at))).collect();
    let types = parameters.iter().map(|(parameter, passing)| match passing {
        Passing::Plain => parameter.ty(),
        Passing::Global => context.pointer(AddressSpace::Global as u32),
        _ => context.pointer(AddressSpace::Constant as u32),
    });
    old.set_name("");
    let ty = context.void().function(&Vec::from_iter(types));
    let kernel = module.add_function(&signature.symbol, ty);
    kernel.take_body_from(old);
    kernel.set_calling_convention(KERNEL_CONVENTION);
    kernel.remove_attribute(AttributePlace::Function, KERNEL_ATTRIBUTE);
    let (least, most) = match block {
        Some(block) => (block.iter().product(), block.iter().product()),
        None => (1, signature.max_block_threads.unwrap_or(BLOCK_THREADS).clamp(1, BLOCK_THREADS)),
    };
    let sizes = context.string_attribute("amdgpu-flat-work-group-size", &format!("{least},{most}"));
    kernel.add_attribute(AttributePlace::Function, sizes);

    let Some(builder) = at_start(module, kernel) else { return };
    for (index, (from, passing)) in (0..).zip(parameters) {
        let (place, to) = (AttributePlace::Parameter(index), kernel.parameter(index));
        let in_place = |ty, align: u32| {
            let bytes = context.int(8).array(module.layout().size_of(ty));
            kernel.add_attribute(place, context.type_attribute("byref", bytes));
            kernel.add_attribute(place, context.attribute("align", align.into()));
        };
        let value = match passing {
            Passing::Plain | Passing::Global => {
                old.attributes(place).into_iter().for_each(|it| kernel.add_attribute(place, it));
                builder.pointer_cast(to, from.ty())
            }
            Passing::Bytes { ty, align } => {
                in_place(ty, align);
                copy(module, &builder, to, ty, align)
            }
            Passing::WideInteger { align } => {
                in_place(from.ty(), align);
                builder.load_aligned(from.ty(), to, align)
            }
        };
        to.set_name(signature.parameters.get(index as usize).map_or("", |it| &it.name));
        from.replace_all_uses_with(value);
    }
    old.erase();
}

/// AMDGPU's `byval` takes only private pointers, so each callee makes its own copy instead.
pub(super) fn copy_arguments_in_callees(module: &Module<'_>) {
    for function in module.functions() {
        let Some(builder) = at_start(module, function) else { continue };
        for (index, parameter) in (0..).zip(function.parameters()) {
            let place = AttributePlace::Parameter(index);
            let Some(ty) = function.attribute(place, "byval").map(|it| it.ty()) else { continue };
            let align = function.attribute(place, "align").map(|it| it.number() as u32);
            // The uses are parked, so that the copy's own use of the parameter stays.
            let parked = builder.freeze(parameter.ty().poison());
            parameter.replace_all_uses_with(parked);
            let own = copy(module, &builder, parameter, ty, 1);
            own.set_alignment(align.unwrap_or(module.layout().align_of(ty)));
            parked.replace_with(own);
            for holder in calls_of(function).into_iter().chain([function]) {
                for name in ["byval", "align", "readnone", "writeonly", "noalias", "initializes"] {
                    holder.remove_attribute(place, name);
                }
                holder.remove_attribute(AttributePlace::Function, "memory");
            }
        }
    }
}

fn at_start<'c>(module: &Module<'c>, function: Value<'c>) -> Option<Builder<'c>> {
    Some(Builder::before(module.context(), function.entry_block()?.first_ordinary()?))
}

/// A private copy of a value that the thread may change. LLVM removes it if it is only read.
fn copy<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    source: Value<'c>,
    ty: Type<'c>,
    align: u32,
) -> Value<'c> {
    let context = module.context();
    let own = builder.alloca(ty);
    own.set_alignment(align);
    let length = context.const_i64(module.layout().size_of(ty));
    let memcpy = module.intrinsic("llvm.memcpy", &[own.ty(), source.ty(), length.ty()]);
    let call = builder.call(memcpy, &[own, source, length, context.const_bool(false)]);
    for place in [0, 1].map(AttributePlace::Parameter) {
        call.add_attribute(place, context.attribute("align", align.into()));
    }
    own
}
