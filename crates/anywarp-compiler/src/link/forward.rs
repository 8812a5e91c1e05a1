//! Comparing function types, and forwarding calls between those that differ only harmlessly.

use anywarp_core::{Location, Prototype, Scalar, ValueType};
use anywarp_llvm::{AttributePlace, Builder, Context, Module, Opcode, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::import::names;

/// The attributes on which a call must agree with its callee.
const ABI_ATTRIBUTES: &[&str] = &["byval", "sret", "align", "signext", "zeroext", "inreg"];

/// Which values a forwarder may convert.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conversions {
    /// Pointers between address spaces.
    Spaces,
    /// Also pointers to and from 64-bit integers.
    SpacesAndIntegers,
}

/// Each file has its own names for structs, so they are compared by their members.
pub(super) fn is_same<'c>(a: Type<'c>, b: Type<'c>) -> bool {
    let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        if a == b || !seen.insert((a, b)) {
            continue;
        }
        let count = a.member_count().filter(|_| a.kind() == b.kind());
        let Some(count) = count.filter(|&count| b.member_count() == Some(count)) else {
            return false;
        };
        let distinct = if a.kind() == TypeKind::LLVMStructTypeKind { count } else { 1 };
        pending.extend((0..distinct).map(|index| (a.member(index), b.member(index))));
    }
    true
}

/// Of a function type: the result, then the parameters.
fn parts(ty: Type<'_>) -> Vec<Type<'_>> {
    [vec![ty.return_type()], ty.parameter_types()].concat()
}

pub(super) fn is_same_function<'c>(a: Type<'c>, b: Type<'c>) -> bool {
    let (ours, theirs) = (parts(a), parts(b));
    a.is_variadic() == b.is_variadic()
        && ours.len() == theirs.len()
        && ours.into_iter().zip(theirs).all(|(a, b)| is_same(a, b))
}

pub(crate) fn can_forward<'c>(from: Type<'c>, to: Type<'c>, conversions: Conversions) -> bool {
    let is_address = |ty: Type<'_>| {
        ty.is_pointer()
            || (conversions == Conversions::SpacesAndIntegers && ty.int_bits() == Some(64))
    };
    let fits = |(a, b)| is_same(a, b) || (is_address(a) && is_address(b));
    let (ours, theirs) = (parts(from), parts(to));
    !from.is_variadic()
        && !to.is_variadic()
        && ours.len() == theirs.len()
        && ours.into_iter().zip(theirs).all(fits)
}

/// `from` with the pointers of `to`, which it can forward to.
pub(super) fn with_pointers_of<'c>(from: Type<'c>, to: Type<'c>) -> Type<'c> {
    let pick =
        |(ours, theirs): (Type<'c>, Type<'c>)| if theirs.is_pointer() { theirs } else { ours };
    let merged: Vec<_> = parts(from).into_iter().zip(parts(to)).map(pick).collect();
    merged[0].function(&merged[1..])
}

/// For each parameter, the type that it points to if it stands for a value in memory.
pub(super) fn values_in_memory(function: Value<'_>) -> Vec<Option<Type<'_>>> {
    let places =
        (0..function.value_type().parameter_types().len() as u32).map(AttributePlace::Parameter);
    let pointee = |place| function.attribute(place, "byval").or(function.attribute(place, "sret"));
    // An alias has no attributes.
    places.map(|place| Some(function.is_function().then(|| pointee(place))??.ty())).collect()
}

/// `to` is a function or a call.
pub(crate) fn copy_abi_attributes<'c>(function: Value<'c>, to: Value<'c>) {
    let parameters = (0..function.parameters().len() as u32).map(AttributePlace::Parameter);
    for place in parameters.chain([AttributePlace::Return]) {
        for attribute in ABI_ATTRIBUTES.iter().filter_map(|name| function.attribute(place, name)) {
            to.add_attribute(place, attribute);
        }
    }
}

/// An internal function of type `ty` that is always inlined, and a builder in its body.
pub(crate) fn new_wrapper<'c>(
    module: &Module<'c>,
    name: &str,
    ty: Type<'c>,
) -> (Value<'c>, Builder<'c>) {
    // The space keeps the name from being one that LLVM knows, such as `malloc`.
    let (context, function) = (module.context(), module.add_function(&format!("call {name}"), ty));
    function.internalise();
    for name in ["alwaysinline", "convergent"] {
        function.add_attribute(AttributePlace::Function, context.attribute(name, 0));
    }
    (function, Builder::at_end(context, function.append_block()))
}

/// Ends a block of `function` by calling `target` with its arguments, and returning the result.
pub(crate) fn forward<'c>(builder: &Builder<'c>, function: Value<'c>, target: Value<'c>) {
    let convert =
        |(value, to): (Value<'c>, Type<'c>)| match (value.ty().is_pointer(), to.is_pointer()) {
            (true, _) => builder.pointer_cast(value, to),
            (false, true) => builder.cast(Opcode::LLVMIntToPtr, value, to),
            (false, false) => value,
        };
    let wanted = target.value_type().parameter_types();
    let arguments: Vec<_> = function.parameters().into_iter().zip(wanted).map(convert).collect();
    let call = builder.call(target, &arguments);
    copy_abi_attributes(target, call);
    let result = function.value_type().return_type();
    builder.ret((!result.is_void()).then(|| convert((call, result))));
}

/// A use of a function as a type that cannot be forwarded.
pub(crate) struct Mismatch<'c> {
    pub ty: Type<'c>,
    pub location: Option<Location>,
}

/// Replaces `old` with `target`, converting each call as its own type needs, and erases it.
pub(crate) fn redirect<'c>(
    module: &Module<'c>,
    old: Value<'c>,
    target: Value<'c>,
    conversions: Conversions,
) -> Result<(), Mismatch<'c>> {
    let mut stand_ins = FxHashMap::from_iter([(target.value_type(), target)]);
    let mut stand_in = |ty: Type<'c>, location: &dyn Fn() -> Option<Location>| {
        if ty != target.value_type() && !can_forward(ty, target.value_type(), conversions) {
            return Err(Mismatch { ty, location: location() });
        }
        Ok(*stand_ins.entry(ty).or_insert_with(|| {
            let (function, builder) = new_wrapper(module, &target.name(), ty);
            if ty == old.value_type() {
                copy_abi_attributes(old, function);
            }
            forward(&builder, function, target);
            function
        }))
    };
    for call in old.users().into_iter().rev().filter(|user| user.callee() == Some(old)) {
        let callee = stand_in(call.called_type(), &|| names::location(call))?;
        call.set_operand(call.operand_count() - 1, callee);
        // What the caller knew about the old function need not hold for the new one.
        call.remove_attribute(AttributePlace::Function, "memory");
        for name in ["nonnull", "dereferenceable"] {
            call.remove_attribute(AttributePlace::Return, name);
        }
    }
    if old.is_used() {
        old.replace_all_uses_with(stand_in(old.value_type(), &|| names::some_use(old))?);
    }
    old.erase();
    Ok(())
}

pub(crate) fn ir_type<'c>(context: &'c Context, prototype: &Prototype) -> Type<'c> {
    let convert = |ty: &ValueType| match *ty {
        ValueType::Pointer => context.pointer(0),
        ValueType::Scalar(Scalar::Bool) => context.int(1),
        ValueType::Scalar(Scalar::F16) => context.f16(),
        ValueType::Scalar(Scalar::BF16) => context.bf16(),
        ValueType::Scalar(Scalar::F32) => context.f32(),
        ValueType::Scalar(Scalar::F64) => context.f64(),
        ValueType::Scalar(integer) => context.int(8 * integer.size() as u32),
    };
    let parameters: Vec<_> = prototype.parameters.iter().map(convert).collect();
    prototype.result.as_ref().map_or(context.void(), convert).function(&parameters)
}

/// `None` unless the function takes and gives only scalars and pointers.
pub(crate) fn prototype_of(function: Value<'_>) -> Option<Prototype> {
    let is_unsigned = |place| function.attribute(place, "zeroext").is_some();
    let prototype = prototype_of_type(function.value_type(), is_unsigned);
    prototype.filter(|_| values_in_memory(function).iter().all(Option::is_none))
}

fn prototype_of_type(
    ty: Type<'_>,
    is_unsigned: impl Fn(AttributePlace) -> bool,
) -> Option<Prototype> {
    use crate::import::ir_signature::{scalar, unsigned};
    let convert = |ty: Type<'_>, place| match scalar(ty) {
        Some(scalar) if is_unsigned(place) => Some(ValueType::Scalar(unsigned(scalar))),
        Some(scalar) => Some(ValueType::Scalar(scalar)),
        None => ty.is_pointer().then_some(ValueType::Pointer),
    };
    let parameters = ty.parameter_types().into_iter().zip((0..).map(AttributePlace::Parameter));
    let parameters = parameters.map(|(ty, place)| convert(ty, place)).collect::<Option<_>>()?;
    let result = match ty.return_type() {
        result if result.is_void() => None,
        result => Some(convert(result, AttributePlace::Return)?),
    };
    (!ty.is_variadic()).then_some(Prototype { parameters, result })
}

/// A function type in the notation of a [`Prototype`] if it has one, and else in LLVM's.
pub(super) fn beside_prototype(ty: Type<'_>) -> String {
    prototype_of_type(ty, |_| false).map_or_else(|| ty.to_string(), |it| it.to_string())
}

/// A function's type in LLVM's notation, with what it passes in memory.
pub(super) fn describe_function(function: Value<'_>) -> String {
    let ty = function.value_type();
    let parameter = |(ty, in_memory): (Type<'_>, Option<Type<'_>>)| match in_memory {
        Some(value) => format!("{} in memory", describe_type(value)),
        None => describe_type(ty),
    };
    let parameters = ty.parameter_types().into_iter().zip(values_in_memory(function));
    let rest = ty.is_variadic().then(|| "...".into());
    let parameters: Vec<_> = parameters.map(parameter).chain(rest).collect();
    format!("{} ({})", describe_type(ty.return_type()), parameters.join(", "))
}

/// LLVM prints a named struct as its name and then its members, of which the latter matter here.
pub(super) fn describe_type(ty: Type<'_>) -> String {
    let text = ty.to_string();
    text.split_once(" = type ").map_or(text.as_str(), |(_, members)| members).to_owned()
}
