//! Calling the functions of a source that was compiled for the host.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use anywarp_core::{HostFunction, Signature, ValueType};

use crate::lookup::Named;
use crate::packing::{self, same_kind};
use crate::teardown::InModuleCode;
use crate::{
    Argument, Arguments, Error, ErrorKind, FunctionPointer, Location, Module, Parameter, Result,
    Returned, Type,
};

/// A host function's name and type. It displays as `name: type`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionSignature {
    /// The qualified source name, with template arguments. Overloads share it.
    pub name: String,
    /// The mangled name, which is unique in the program.
    pub symbol: String,
    /// Where the function is defined.
    pub location: Option<Location>,
    /// The function's type as the source spells it.
    pub type_name: String,
    /// `None` if the function can only be called through its address: it is variadic, or takes or
    /// returns something other than numbers and pointers.
    pub parameters: Option<Vec<Parameter>>,
    /// `None` for `void`, and where `parameters` is.
    pub result: Option<Type>,
}

/// A host function whose type has been checked against `F`, from [`Module::function`]. It keeps its
/// module alive.
#[derive(Clone)]
pub struct Function<F> {
    untyped: UntypedFunction,
    ty: PhantomData<F>,
}

/// A host function whose type is known only at run time, from [`Module::untyped_function`]. It
/// keeps its module alive.
#[derive(Clone)]
pub struct UntypedFunction {
    module: Module,
    index: usize,
}

impl<F: FunctionPointer> Function<F> {
    pub(crate) fn new(untyped: UntypedFunction) -> Result<Self> {
        let (theirs, ours) = (untyped.prototype()?, F::prototype().0);
        let agree = |a: &ValueType, b: &ValueType| match (*a, *b) {
            (ValueType::Scalar(a), ValueType::Scalar(b)) if a.size() >= 4 => same_kind(a, b),
            // A narrower integer is passed extended, so its signedness matters.
            _ => a == b,
        };
        let all_agree = |a: &[ValueType], b: &[ValueType]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agree(a, b))
        };
        if all_agree(&theirs.parameters, &ours.parameters)
            && all_agree(theirs.result.as_slice(), ours.result.as_slice())
        {
            return Ok(Self { untyped, ty: PhantomData });
        }
        let FunctionSignature { name, type_name, .. } = untyped.signature();
        let message = format!("`{name}` is `{type_name}`, or `{theirs}`, and not `{ours}`");
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }

    /// Calls the function on this thread, with a tuple of its arguments.
    ///
    /// # Safety
    ///
    /// It is foreign code, whose behaviour with these arguments must be defined.
    pub unsafe fn call(&self, arguments: F::Parameters) -> Result<F::Output> {
        // SAFETY: the type was checked, the code is mapped during the call, and the caller vouches
        // for the rest.
        self.untyped.with_address(|address| unsafe { F::call_at(address, arguments) })
    }

    /// Its code, which may be called as an `F` for as long as the module stays loaded.
    pub fn address(&self) -> Result<*const c_void> {
        self.untyped.address()
    }
}

impl UntypedFunction {
    pub(crate) fn new(module: Module, index: usize) -> Self {
        Self { module, index }
    }

    /// The function's name and type.
    pub fn signature(&self) -> &FunctionSignature {
        &self.module.program().functions()[self.index]
    }

    /// Its code, which may be called for as long as the module stays loaded.
    pub fn address(&self) -> Result<*const c_void> {
        self.with_address(|address| address)
    }

    /// Calls the function on this thread. The arguments are checked as those of a kernel are.
    ///
    /// # Safety
    ///
    /// As for [`Kernel::launch`](crate::Kernel::launch).
    pub unsafe fn call<'a>(&self, arguments: impl Arguments<'a>) -> Result<Returned> {
        // SAFETY: the caller's promise is passed on.
        unsafe { self.call_list(arguments.into_list().as_ref()) }
    }

    /// # Safety
    ///
    /// As for [`call`](Self::call).
    unsafe fn call_list(&self, arguments: &[Argument<'_>]) -> Result<Returned> {
        let prototype = self.prototype()?;
        let layout = layout(self.declaration());
        let packed = packing::pack(&self.module.0.device, &layout, arguments, 0)?;
        Argument::wait_for_buffers(arguments)?;
        let slots = packed.bytes.chunks(SLOT_BYTES as usize);
        let values = slots.map(|slot| bytemuck::pod_read_unaligned(&slot[..8]));
        // SAFETY: the arguments fit the function's own prototype, the code is mapped during the
        // call, and the caller vouches for the rest.
        let call =
            |address| unsafe { anywarp_runtime::call_dynamically(address, prototype, values) };
        let bits = self.with_address(call)?.map_err(Error::from_runtime)?;
        Ok(Returned::new(prototype.result, bits))
    }

    fn declaration(&self) -> &HostFunction {
        &self.module.program().unit().functions[self.index]
    }

    fn prototype(&self) -> Result<&anywarp_core::Prototype> {
        let HostFunction { name, type_name, prototype, .. } = self.declaration();
        prototype.as_ref().ok_or_else(|| {
            let message = format!(
                "`{name}` is `{type_name}`, but a checked call passes only a fixed list of numbers \
                 and pointers"
            );
            Error::new(ErrorKind::Unsupported, message)
        })
    }

    fn with_address<R>(&self, visit: impl FnOnce(*const c_void) -> R) -> Result<R> {
        // This outlasts `host`, whose drop runs the destructors if the module was unloaded meanwhile.
        let _inside = InModuleCode::enter();
        let host = self.module.0.host()?;
        host.code.function(&self.declaration().symbol).map(visit).map_err(Error::from_runtime)
    }
}

/// Room for the widest scalar.
const SLOT_BYTES: u64 = 16;

/// The function's parameters as a kernel's, each in a slot, so that one set of checks serves both.
fn layout(function: &HostFunction) -> Signature {
    let parameter = |(slot, declared): (u64, &anywarp_core::Parameter)| anywarp_core::Parameter {
        offset: slot * SLOT_BYTES,
        ..declared.clone()
    };
    Signature {
        name: function.name.clone(),
        symbol: function.symbol.clone(),
        location: function.location.clone(),
        parameters: (0..).zip(&function.parameters).map(parameter).collect(),
        argument_bytes: function.parameters.len() as u64 * SLOT_BYTES,
        required_block: None,
        max_block_threads: None,
    }
}

fn type_of(ty: ValueType) -> anywarp_core::Type {
    match ty {
        ValueType::Scalar(scalar) => anywarp_core::Type::Scalar(scalar),
        ValueType::Pointer => {
            anywarp_core::Type::Pointer { element: None, pointee_align: 1, read_only: false }
        }
    }
}

impl FunctionSignature {
    pub(crate) fn new(function: &HostFunction) -> Self {
        let prototype = function.prototype.as_ref();
        Self {
            name: function.name.clone(),
            symbol: function.symbol.clone(),
            location: function.location.as_ref().map(Location::new),
            type_name: function.type_name.clone(),
            parameters: prototype.map(|_| crate::Signature::new(&layout(function)).parameters),
            result: prototype.and_then(|it| it.result).map(|ty| Type::new(&type_of(ty))),
        }
    }
}

impl Named for FunctionSignature {
    const NOUN: &str = "host function";
    const UNKNOWN: ErrorKind = ErrorKind::UnknownSymbol;

    fn names(&self) -> (&str, &str) {
        (&self.name, &self.symbol)
    }

    fn describe(&self) -> String {
        self.type_name.clone()
    }
}

impl fmt::Display for FunctionSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.type_name)
    }
}

impl<F> fmt::Debug for Function<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.untyped.signature().name).finish()
    }
}

impl fmt::Debug for UntypedFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UntypedFunction").field(&self.signature().name).finish()
    }
}
