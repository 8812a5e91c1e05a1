//! The values that a launch passes beside a kernel's own parameters.

use std::mem::offset_of;

use anywarp_core::AddressSpace;
use anywarp_core::gpu_abi::Hidden;
use anywarp_llvm::{AttributePlace, Builder, Module, Type, Value};
use anywarp_simt::portable::{calls_of, reverse_post_order};

use super::faults::frame_address;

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
    let context = module.context();
    let holders = |calls: Vec<Value<'c>>| -> Vec<_> {
        let functions = calls.into_iter().map(|call| call.block().function());
        functions.filter(|&function| function != kernel).collect()
    };
    for field in Field::ALL {
        let users = reverse_post_order(holders(field.calls(module)), |it| holders(calls_of(it)));
        for old in users {
            let new = with_parameter(module, old, field.ty(module));
            for call in calls_of(old) {
                let builder = Builder::before(context, call);
                let mut arguments = call.arguments();
                arguments.push(field.read(module, &builder));
                let new_call = builder.call(new, &arguments);
                copy_attributes(call, new_call, arguments.len() - 1);
                call.replace_with(new_call);
            }
            old.erase();
        }
        for call in field.calls(module) {
            let function = call.block().function();
            if let Some(&parameter) = function.parameters().last().filter(|_| function != kernel) {
                call.replace_with(parameter);
            }
        }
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

/// Moves the name and body of `old` to a function with one more parameter.
fn with_parameter<'c>(module: &Module<'c>, old: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let (name, mut types) = (old.name(), old.value_type().parameter_types());
    types.push(ty);
    old.set_name("");
    let new = module.add_function(&name, old.value_type().return_type().function(&types));
    new.set_linkage(old.linkage());
    new.set_calling_convention(old.calling_convention());
    new.take_body_from(old);
    copy_attributes(old, new, types.len() - 1);
    for (from, to) in old.parameters().into_iter().zip(new.parameters()) {
        to.set_name(&from.name());
        from.replace_all_uses_with(to);
    }
    new
}

/// Leaves out what LLVM may have inferred of the whole function before it could fault.
fn copy_attributes<'c>(from: Value<'c>, to: Value<'c>, parameters: usize) {
    let places = (0..parameters as u32).map(AttributePlace::Parameter);
    for place in places.chain([AttributePlace::Return, AttributePlace::Function]) {
        from.attributes(place).into_iter().for_each(|attribute| to.add_attribute(place, attribute));
    }
    for name in ["memory", "willreturn", "nosync", "speculatable"] {
        to.remove_attribute(AttributePlace::Function, name);
    }
}
