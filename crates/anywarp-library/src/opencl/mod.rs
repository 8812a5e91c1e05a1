//! Defines OpenCL C's built-ins on demand.
//!
//! Widths, address spaces and rounding modes multiply the built-ins to over ten thousand, which as
//! a library would take longer to open than a kernel takes to compile. So `device/opencl.cpp` holds
//! only the arithmetic, mostly for one lane, and this module builds each declared overload from it.
//!
//! Every family returns `None` for a signature that is not one of its overloads, and never builds
//! ill-typed IR: source may declare its own overload of a built-in's name.

mod atomic;
mod collective;
mod convert;
mod dot_product;
mod lanes;
mod lanewise;
mod mangling;
mod memory;
mod ordering;
mod selection;
mod spaces;
mod sub_group;
mod work_item;

use anywarp_llvm::{AttributePlace, Builder, Context, Module, Type, Value};

use self::mangling::{BuiltIn, Element};
use self::ordering::Constants;
use crate::embedded::Library;

pub(crate) fn define_built_ins<'c>(module: &Module<'c>, libraries: &[Library<'_, 'c>]) {
    for function in module.functions().into_iter().filter(|f| f.is_declaration()) {
        let symbol = function.name();
        let Some(built_in) = BuiltIn::demangle(&symbol) else { continue };
        let copies = ordering::split_by_constants(module, function, &built_in);
        let is_defined = define(module, libraries, function, &built_in, Vec::new());
        for (copy, constants) in copies {
            if !(is_defined && define(module, libraries, copy, &built_in, constants)) {
                copy.replace_all_uses_with(function);
                copy.erase();
            }
        }
    }
}

/// Leaves `function` declared unless it is an overload of a built-in.
fn define<'c>(
    module: &Module<'c>,
    libraries: &[Library<'_, 'c>],
    function: Value<'c>,
    &BuiltIn { name, parameters, element, width }: &BuiltIn<'_>,
    constants: Constants,
) -> bool {
    let context = module.context();
    let definition = Definition {
        module,
        libraries,
        context,
        builder: Builder::at_end(context, function.append_block()),
        name,
        parameters,
        element,
        width,
        arguments: function.parameters(),
        constants,
        result: function.value_type().return_type(),
    };
    let Some(value) = definition.build().filter(|value| value.ty() == definition.result) else {
        for instruction in function.instructions() {
            match instruction.ty().is_void() {
                true => instruction.erase(),
                false => instruction.replace_with(instruction.ty().poison()),
            }
        }
        function.blocks().into_iter().for_each(|block| block.erase());
        return false;
    };
    definition.builder.ret(Some(value).filter(|value| !value.ty().is_void()));
    function.internalise();
    set_attributes(context, function);
    true
}

/// clang marks every declaration `convergent`, which would pin arithmetic in place.
fn set_attributes<'c>(context: &'c Context, function: Value<'c>) {
    let place = AttributePlace::Function;
    let mut callees = function.instructions().into_iter().filter_map(Value::callee);
    match callees.any(|callee| callee.attribute(place, "convergent").is_some()) {
        true => function.add_attribute(place, context.attribute("convergent", 0)),
        false => function.remove_attribute(place, "convergent"),
    }
}

/// One overload, whose body is being built.
struct Definition<'a, 'c> {
    module: &'a Module<'c>,
    libraries: &'a [Library<'a, 'c>],
    context: &'c Context,
    builder: Builder<'c>,
    name: &'a str,
    /// Still mangled.
    parameters: &'a str,
    /// The scalar type within the first parameter, where that is a number, vector or pointer to one.
    element: Option<Element>,
    /// How many lanes that type has.
    width: u32,
    arguments: Vec<Value<'c>>,
    constants: Constants,
    result: Type<'c>,
}

impl<'c> Definition<'_, 'c> {
    /// The result, or for a `void` function an instruction of that type.
    fn build(&self) -> Option<Value<'c>> {
        match self.name {
            "barrier" | "work_group_barrier" | "sub_group_barrier" | "wait_group_events" => {
                Some(self.barrier())
            }
            "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => {
                Some(self.fence())
            }
            "async_work_group_copy" | "async_work_group_strided_copy" => self.group_copy(),
            "prefetch" => Some(self.nothing()),
            "__to_global" | "__to_local" | "__to_private" | "get_fence" => self.address_space(),
            "any" | "all" => self.any_or_all(),
            "select" => self.select(),
            "bitselect" => self.bitselect(),
            "shuffle" | "shuffle2" => self.shuffle(),
            name if name.starts_with("dot") && !matches!(self.element?, Element::Float(_)) => {
                self.integer_dot_product()
            }
            name if name.contains("sub_group") => match name.split_once("sub_group_") {
                Some(("", rest)) => self.sub_group(rest),
                Some(("intel_", rest)) => self.intel_sub_group(rest),
                _ => self.sub_group_query(),
            },
            name if name.starts_with("work_group_") => {
                self.work_group(name.strip_prefix("work_group_")?)
            }
            name if name.starts_with("get_") => self.work_item(),
            name if name.starts_with("convert_") => self.conversion(),
            name if name.starts_with("vload") => self.vector_load(),
            name if name.starts_with("vstore") => self.vector_store(),
            name if name.starts_with("atom") => self.atomic(),
            _ => self.arithmetic(),
        }
    }

    fn nothing(&self) -> Value<'c> {
        self.call_intrinsic("llvm.donothing", &[], &[])
    }

    /// The `int` for a condition.
    fn truth(&self, condition: Value<'c>) -> Value<'c> {
        self.builder.resize(condition, self.context.int(32))
    }

    /// The IR type of [`element`](Self::element).
    fn scalar_type(&self) -> Option<Type<'c>> {
        Some(match self.element? {
            Element::Float(16) => self.context.f16(),
            Element::Float(32) => self.context.f32(),
            Element::Float(_) => self.context.f64(),
            integer => self.context.int(integer.bits()),
        })
    }

    /// Calls `anywarp.opencl.NAME`, if that exists and takes these arguments.
    fn call_library(&self, name: &str, arguments: &[Value<'c>]) -> Option<Value<'c>> {
        let symbol = format!("anywarp.opencl.{name}");
        let function = self.libraries.iter().find_map(|library| library.declare(&symbol))?;
        let types = arguments.iter().map(|argument| argument.ty());
        let fits = types.eq(function.value_type().parameter_types());
        fits.then(|| self.builder.call(function, arguments))
    }

    fn call_intrinsic(&self, name: &str, types: &[Type<'c>], arguments: &[Value<'c>]) -> Value<'c> {
        self.builder.call(self.module.intrinsic(name, types), arguments)
    }

    /// A value of type `ty` from its lanes, which must be of its scalar type.
    fn assemble(
        &self,
        ty: Type<'c>,
        mut lane: impl FnMut(u32) -> Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        (0..lane_count(ty)).try_fold(ty.poison(), |vector, index| {
            let value = lane(index).filter(|value| value.ty() == ty.scalar())?;
            Some(match ty.is_vector() {
                true => self.builder.insert_element(vector, value, self.context.const_i32(index)),
                false => value,
            })
        })
    }

    /// A scalar is the same in every lane.
    fn lane(&self, value: Value<'c>, index: u32) -> Value<'c> {
        match value.ty().is_vector() {
            true => self.builder.extract_element(value, self.context.const_i32(index)),
            false => value,
        }
    }

    /// The integer type with the shape of `ty`; `None` unless that holds numbers.
    fn bits_type(&self, ty: Type<'c>) -> Option<Type<'c>> {
        Some(shaped_like(ty, self.context.int(scalar_bits(ty)?)))
    }
}

fn lane_count(ty: Type<'_>) -> u32 {
    ty.member_count().filter(|_| ty.is_vector()).map_or(1, |count| count as u32)
}

/// `scalar`, in as many lanes as `shape` has.
fn shaped_like<'c>(shape: Type<'c>, scalar: Type<'c>) -> Type<'c> {
    if shape.is_vector() { scalar.vector(lane_count(shape)) } else { scalar }
}

/// The width of a number, or of each in a vector.
fn scalar_bits(ty: Type<'_>) -> Option<u32> {
    use anywarp_llvm::TypeKind::{LLVMDoubleTypeKind, LLVMFloatTypeKind, LLVMHalfTypeKind};
    match ty.scalar().kind() {
        LLVMHalfTypeKind => Some(16),
        LLVMFloatTypeKind => Some(32),
        LLVMDoubleTypeKind => Some(64),
        _ => ty.scalar().int_bits().filter(|&bits| bits >= 8),
    }
}
