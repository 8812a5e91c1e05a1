//! Libraries, runtime functions and the application's own symbols.

use std::ffi::{c_char, c_void};

use anywarp::{Links, Prototype, RuntimeFunction, TargetFamily};

use crate::handles::{self, Builder, Object};
use crate::pointers::{self, giving};
use crate::source::anywarp_source;
use crate::status::{Failure, Result, anywarp_status, boundary};
use crate::types::{anywarp_function, anywarp_prototype};

/// What a source is linked with: libraries, runtime functions and your program's own symbols.
pub struct anywarp_links(pub(crate) Builder<Links>);

impl Object for anywarp_links {
    const KIND: &str = "a set of links";
}

/// One of the ANYWARP_FAMILY_ values.
pub type anywarp_family = u32;
pub const ANYWARP_FAMILY_ALL: anywarp_family = 0;
/// Its version is the x86-64 level, or 0xa64 for aarch64.
pub const ANYWARP_FAMILY_CPU: anywarp_family = 1;
/// Its version is the sm number: 90 for sm_90.
pub const ANYWARP_FAMILY_NVIDIA: anywarp_family = 2;
/// Its version is the gfx number, which is hexadecimal: 0x90a for gfx90a.
pub const ANYWARP_FAMILY_AMD: anywarp_family = 3;
/// Its version is the shading language's: 310 for Metal 3.1.
pub const ANYWARP_FAMILY_METAL: anywarp_family = 4;

/// A source that defines a runtime function, and the targets that take it.
#[repr(C)]
pub struct anywarp_definition {
    pub source: *const anywarp_source,
    pub family: anywarp_family,
    /// 0 is every version of the family.
    pub version: u32,
}

impl anywarp_definition {
    fn add_to(&self, function: RuntimeFunction, index: usize) -> Result<RuntimeFunction> {
        let source = handles::get(self.source, format_args!("`definitions[{index}].source`"))?;
        let source = source.0.copy()?;
        let family = match self.family {
            ANYWARP_FAMILY_ALL if self.version == 0 => return Ok(function.define(source)),
            ANYWARP_FAMILY_ALL => {
                return Err(Failure::invalid("ANYWARP_FAMILY_ALL has no version"));
            }
            ANYWARP_FAMILY_CPU => TargetFamily::Cpu,
            ANYWARP_FAMILY_NVIDIA => TargetFamily::Nvidia,
            ANYWARP_FAMILY_AMD => TargetFamily::Amd,
            ANYWARP_FAMILY_METAL => TargetFamily::Metal,
            other => {
                return Err(Failure::invalid(format!("{other} is not an ANYWARP_FAMILY_ value")));
            }
        };
        Ok(function.define_for(family, self.version, source))
    }
}

fn change(links: *mut anywarp_links, change: impl FnOnce(Links) -> Links) -> Result<()> {
    handles::get(links, "`links`")?.0.change(change)
}

/// Links that hold nothing yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_links_create(result: *mut *mut anywarp_links) -> anywarp_status {
    // SAFETY: the header's contract.
    unsafe { giving(result, || Ok(handles::add(anywarp_links(Builder::new(Links::new()))))) }
}

/// Adds a library in any language, with the options that it has now.
#[unsafe(no_mangle)]
pub extern "C" fn anywarp_links_add_library(
    links: *mut anywarp_links,
    library: *const anywarp_source,
) -> anywarp_status {
    boundary(|| {
        let library = handles::get(library, "`library`")?.0.copy()?;
        change(links, |it| it.library(library))
    })
}

/// Gives kernels a function, which replaces anywarp's of the same name. Every call and definition
/// is checked against `prototype`, and a target takes the most specific definition that matches it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_links_add_runtime_function(
    links: *mut anywarp_links,
    name: *const c_char,
    prototype: *const anywarp_prototype,
    definitions: *const anywarp_definition,
    count: usize,
) -> anywarp_status {
    boundary(|| {
        // SAFETY: the header's contract.
        let (name, (parameters, result), definitions) = unsafe {
            (
                pointers::text(name, "name")?,
                pointers::reference(prototype, "prototype")?.read()?,
                pointers::array(definitions, count, "definitions")?,
            )
        };
        let mut function = RuntimeFunction::new(name, Prototype::new(parameters, result));
        for (index, definition) in definitions.iter().enumerate() {
            function = definition.add_to(function, index)?;
        }
        change(links, |it| it.runtime_function(function))
    })
}

/// Lets host code and CPU kernels call a function of your program, whose type must be the one that
/// they declare. A kernel calls it from several threads at once. It must return normally, and must
/// not use the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_links_add_host_function(
    links: *mut anywarp_links,
    name: *const c_char,
    function: anywarp_function,
) -> anywarp_status {
    boundary(|| {
        let function = function.ok_or_else(|| pointers::null("function"))?;
        // SAFETY: the header's contract, and this function's.
        unsafe { add_address(links, name, function as *const c_void) }
    })
}

/// Lets host code use a variable of your program, which must last until its modules are unloaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn anywarp_links_add_host_variable(
    links: *mut anywarp_links,
    name: *const c_char,
    variable: *mut c_void,
) -> anywarp_status {
    boundary(|| match variable.is_null() {
        true => Err(pointers::null("variable")),
        // SAFETY: the header's contract, and this function's.
        false => unsafe { add_address(links, name, variable) },
    })
}

/// # Safety
///
/// `name` is null or a C string, and `address` is as [`Links::host_address`] asks.
unsafe fn add_address(
    links: *mut anywarp_links,
    name: *const c_char,
    address: *const c_void,
) -> Result<()> {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        let name = pointers::text(name, "name")?;
        change(links, |it| it.host_address(name, address))
    }
}
