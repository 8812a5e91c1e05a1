//! The values that a launch passes beside a kernel's own parameters.

use std::mem::offset_of;

use anywarp_core::AddressSpace;
use anywarp_core::gpu_abi::Hidden;
use anywarp_llvm::{AttributePlace, Builder, Module, Type, Value};
use anywarp_simt::portable::calls_of;

use super::faults::frame_address;
use crate::passes::pass_down::{self, with_parameter};

/// Each is read by a built-in that has no parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::target) enum Field {
    State,
    /// A global pointer to a `gpu_abi::Fault`.
    Fault,
    Dimensions,
    DynamicSharedBytes,
    StackBytes,
    /// An address in the kernel's frame. [`pass_down`] leaves no call of it.
    StackStart,
}

impl Field {
    const ALL: [Self; 6] = [
        Self::State,
        Self::Fault,
        Self::Dimensions,
        Self::DynamicSharedBytes,
        Self::StackBytes,
        Self::StackStart,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::State => "anywarp.state",
            Self::Fault => "anywarp.fault",
            Self::Dimensions => "anywarp.dimensions",
            Self::DynamicSharedBytes => "anywarp.shared.dynamic.size",
            Self::StackBytes => "anywarp.stack.size",
            Self::StackStart => "anywarp.stack.start",
        }
    }

    pub fn calls<'c>(self, module: &Module<'c>) -> Vec<Value<'c>> {
        module.function(self.name()).map(calls_of).unwrap_or_default()
    }

    pub(super) fn read<'c>(self, module: &Module<'c>, builder: &Builder<'c>) -> Value<'c> {
        builder.call(module.declare(self.name(), self.ty(module).function(&[])), &[])
    }

    fn ty<'c>(self, module: &Module<'c>) -> Type<'c> {
        match self {
            Self::State | Self::Fault => module.context().pointer(AddressSpace::Global as u32),
            _ => module.context().int(32),
        }
    }

    fn offset(self) -> Option<usize> {
        Some(match self {
            Self::State => offset_of!(Hidden, state),
            Self::Fault => offset_of!(Hidden, fault),
            Self::Dimensions => offset_of!(Hidden, dimensions),
            Self::DynamicSharedBytes => offset_of!(Hidden, dynamic_shared_bytes),
            Self::StackBytes => offset_of!(Hidden, stack_bytes),
            Self::StackStart => return None,
        })
    }
}

/// Gives each function that needs a field, other than the kernel, a parameter for it.
pub(super) fn pass_down<'c>(module: &Module<'c>, kernel: Value<'c>) {
    for source in Field::ALL.into_iter().filter_map(|field| module.function(field.name())) {
        pass_down::run(module, source, |function| function == kernel);
    }
    let calls = Field::StackStart.calls(module);
    if !calls.is_empty()
        && let Some((_, start)) = frame_address(module, kernel)
    {
        calls.into_iter().for_each(|call| call.replace_with(start));
    }
}

/// If the kernel reads any field, replaces it with one that takes a `gpu_abi::Hidden` as a last
/// `byval` parameter, and returns that.
pub(in crate::target) fn add_parameter<'c>(
    module: &Module<'c>,
    kernel: Value<'c>,
) -> Option<Value<'c>> {
    if Field::ALL.iter().all(|field| field.calls(module).is_empty()) {
        return None;
    }
    let context = module.context();
    let index = kernel.parameters().len() as u32;
    let new = with_parameter(module, kernel, context.pointer(0));
    kernel.erase();
    let bytes = context.int(8).array(size_of::<Hidden>() as u64);
    let place = AttributePlace::Parameter(index);
    new.add_attribute(place, context.type_attribute("byval", bytes));
    new.add_attribute(place, context.attribute("align", align_of::<Hidden>() as u64));
    // A field may be needed far from the start, and the parameters can be read again at no cost.
    for (field, offset) in Field::ALL.into_iter().filter_map(|it| Some((it, it.offset()?))) {
        for call in field.calls(module) {
            let builder = Builder::before(context, call);
            let address = builder.add_constant_bytes(new.parameter(index), offset as i64);
            call.replace_with(builder.load(call.ty(), address));
        }
    }
    Some(new)
}
