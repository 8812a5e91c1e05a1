//! A loaded source, its globals and its host functions.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_void};

use anywarp::{Diagnostic, FunctionSignature, Links, Module, Prototype, Scalar, Type, ValueType};

use crate::device::anywarp_device;
use crate::handles::{self, Object};
use crate::links::anywarp_links;
use crate::pointers::{self, giving};
use crate::source::anywarp_source;
use crate::status::{self, Failure, Result, anywarp_status, boundary};
use crate::types::{anywarp_function, anywarp_prototype};

/// A source on a device, with its own global variables. Its destructors run when it is unloaded,
/// when its device is closed, or when it and its kernels have all been released.
pub struct anywarp_module(pub(crate) Module);

impl Object for anywarp_module {
    const KIND: &str = "a module";
}

pub(crate) fn warning_text<'a>(warnings: impl Iterator<Item = &'a Diagnostic>) -> *const c_char {
    thread_local! {
        static WARNINGS: RefCell<CString> = RefCell::default();
    }
    status::keep(&WARNINGS, &warnings.map(|warning| format!("{warning}\n")).collect::<String>())
}

/// Builds a source, or finds it in the cache, and runs its constructors. On the CPU those run in
/// your process, so load only what you would trust as a library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_module_load(
    device: *mut anywarp_device,
    source: *const anywarp_source,
    result: *mut *mut anywarp_module,
) -> anywarp_status {
    let load = || {
        let device = handles::get(device, "`device`")?;
        let source = handles::get(source, "`source`")?.0.copy()?;
        Ok(handles::add(anywarp_module(device.device.load(source)?)))
    };
    // SAFETY: the header's contract.
    unsafe { giving(result, load) }
}

/// Loads the source that was last built with this key and with equal `links`, which may be null for
/// none. If the cache has no such source, the call succeeds and the result is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_module_lookup(
    device: *mut anywarp_device,
    key: *const c_void,
    size: usize,
    links: *const anywarp_links,
    result: *mut *mut anywarp_module,
) -> anywarp_status {
    let lookup = || {
        let device = &handles::get(device, "`device`")?.device;
        // SAFETY: the header's contract.
        let key = unsafe { pointers::array(key.cast::<u8>(), size, "key") }?;
        let links = handles::optional(links, "`links`")?;
        let links = links.map_or_else(|| Ok(Links::new()), |it| it.0.copy())?;
        Ok(match device.compiler().lookup(key, &links)? {
            Some(program) => handles::add(anywarp_module(device.load_program(&program)?)),
            None => std::ptr::null_mut(),
        })
    };
    // SAFETY: the header's contract.
    unsafe { giving(result, lookup) }
}

/// The compiler's warnings from the load, or "". The text lasts until this thread next asks for a
/// module's or a kernel's warnings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_module_warnings(
    module: *const anywarp_module,
    result: *mut *const c_char,
) -> anywarp_status {
    let text = || {
        let module = &handles::get(module, "`module`")?.0;
        Ok(warning_text(module.program().warnings().iter().chain(module.warnings())))
    };
    // SAFETY: the header's contract.
    unsafe { giving(result, text) }
}

/// Runs the destructors now, and reports those that fail. The handle must still be released.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_module_unload(module: *mut anywarp_module) -> anywarp_status {
    boundary(|| Ok(handles::get(module, "`module`")?.0.clone().unload()?))
}

/// Copies out a `__device__` or `__constant__` variable, whose size must be `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_module_read_global(
    module: *const anywarp_module,
    name: *const c_char,
    data: *mut c_void,
    size: usize,
) -> anywarp_status {
    boundary(|| {
        let module = &handles::get(module, "`module`")?.0;
        // SAFETY: the header's contract.
        let (name, room) =
            unsafe { (pointers::text(name, "name")?, pointers::room(data.cast(), size, "data")?) };
        check_size(module, name, size)?;
        pointers::fill(room, &module.read_global(name)?);
        Ok(())
    })
}

/// Replaces the value of such a variable, unless it is const.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_module_write_global(
    module: *mut anywarp_module,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) -> anywarp_status {
    boundary(|| {
        let module = &handles::get(module, "`module`")?.0;
        // SAFETY: the header's contract.
        let (name, data) =
            unsafe { (pointers::text(name, "name")?, pointers::array(data.cast(), size, "data")?) };
        check_size(module, name, size)?;
        Ok(module.write_global::<u8>(name, data)?)
    })
}

fn check_size(module: &Module, name: &str, given: usize) -> Result<()> {
    match module.program().global(name)?.size {
        size if size == given as u64 => Ok(()),
        size => Err(Failure::invalid(format_args!("`{name}` has {size} bytes, not {given}"))),
    }
}

/// The address of a host function, which is valid until the module is unloaded or released. Unless
/// `prototype` is null, the function must have that type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_module_function(
    module: *const anywarp_module,
    name: *const c_char,
    prototype: *const anywarp_prototype,
    result: *mut anywarp_function,
) -> anywarp_status {
    // SAFETY: the header's contract. The address is that of a function, and is not called here.
    unsafe {
        giving(result, || {
            let module = &handles::get(module, "`module`")?.0;
            let function = module.untyped_function(pointers::text(name, "name")?)?;
            if let Some(prototype) = prototype.as_ref() {
                let (parameters, result) = prototype.read()?;
                check_type(function.signature(), parameters, result)?;
            }
            Ok(std::mem::transmute::<*const c_void, anywarp_function>(function.address()?))
        })
    }
}

fn check_type(
    function: &FunctionSignature,
    parameters: Vec<ValueType>,
    result: Option<ValueType>,
) -> Result<()> {
    let passed = |ty: &Type| match *ty {
        Type::Scalar(scalar) => as_passed(ValueType::Scalar(scalar)),
        _ => ValueType::Pointer,
    };
    let parameters_agree = function.parameters.as_ref().is_some_and(|declared| {
        declared.iter().map(|it| passed(&it.ty)).eq(parameters.iter().copied().map(as_passed))
    });
    if parameters_agree && function.result.as_ref().map(passed) == result.map(as_passed) {
        return Ok(());
    }
    let FunctionSignature { name, type_name, .. } = function;
    let given = Prototype::new(parameters, result);
    Err(Failure::invalid(format_args!("`{name}` is `{type_name}`, and not `{given}`")))
}

/// A narrower integer is passed extended, so only its signedness matters.
fn as_passed(ty: ValueType) -> ValueType {
    match ty {
        ValueType::Scalar(Scalar::U32) => ValueType::Scalar(Scalar::I32),
        ValueType::Scalar(Scalar::U64) => ValueType::Scalar(Scalar::I64),
        ValueType::Scalar(Scalar::U128) => ValueType::Scalar(Scalar::I128),
        other => other,
    }
}
