//! Linking the bitcode that rlibs hold.

use std::fs;
use std::path::Path;

use anywarp_core::CompileError;
use anywarp_core::rust::Rustc;
use anywarp_llvm::{Linkage, Module, Value};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use rustc_hash::FxHashSet;

use crate::object::{is_local, symbols};

pub(super) fn link_bitcode(module: &Module<'_>, bitcode: &[u8]) -> Result<(), CompileError> {
    let other = Module::parse(module.context(), bitcode, "rust").map_err(CompileError::internal)?;
    module.link(other).map_err(|error| CompileError::invalid(None, error.to_string()))
}

pub(super) fn link_rlib(module: &Module<'_>, rlib: &[u8]) -> Result<(), CompileError> {
    bitcode_in(rlib)?.into_iter().try_for_each(|bitcode| link_bitcode(module, bitcode))
}

/// Links what the module needs of `alloc` and `core`, and gives the functions that came from them.
pub(super) fn link_sysroot<'c>(
    module: &Module<'c>,
    rustc: &Rustc,
) -> Result<Vec<Value<'c>>, CompileError> {
    let defined = || module.functions().into_iter().filter(|it| !it.is_declaration());
    let own: FxHashSet<_> = defined().collect();
    for name in ["alloc", "core"] {
        // Both manglings spell a crate as its length and name.
        let spelling = format!("{}{name}", name.len());
        let is_wanted = |it: &Value<'_>| it.is_declaration() && it.name().contains(&spelling);
        if !symbols(module).iter().any(is_wanted) {
            continue;
        }
        let rlib = read_sysroot_crate(Path::new(&rustc.libraries), name)?;
        let [bitcode] = bitcode_in(&rlib)?[..] else {
            let message =
                format!("this rustc's `{name}` is not one module of bitcode; use rustup's");
            return Err(CompileError::unsupported(None, message));
        };
        let library = Module::parse_copy_lazily(module.context(), bitcode);
        let library = library.map_err(CompileError::internal)?;
        // The linker takes such a symbol only where the module declares it.
        for symbol in symbols(&library) {
            if !symbol.is_declaration() && !is_local(symbol) {
                symbol.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
            }
        }
        module.link(library).map_err(CompileError::internal)?;
    }
    Ok(defined().filter(|function| !own.contains(function)).collect())
}

fn read_sysroot_crate(directory: &Path, name: &str) -> Result<Vec<u8>, CompileError> {
    let prefix = format!("lib{name}-");
    let is_it = |file: &str| file.starts_with(&prefix) && file.ends_with(".rlib");
    let read = || {
        let mut files = fs::read_dir(directory)?.flatten();
        let file = files.find(|it| it.file_name().to_str().is_some_and(is_it));
        fs::read(file.ok_or(std::io::ErrorKind::NotFound)?.path())
    };
    read().map_err(|error| {
        let message = format!("cannot read Rust's `{name}` in {}: {error}", directory.display());
        CompileError::invalid(None, message)
    })
}

/// A member is bitcode itself, or an object file that embeds it. The others are a crate's
/// metadata and native libraries.
fn bitcode_in(rlib: &[u8]) -> Result<Vec<&[u8]>, CompileError> {
    let damaged = |error| CompileError::invalid(None, format!("an rlib is damaged: {error}"));
    let mut found = Vec::new();
    for member in ArchiveFile::parse(rlib).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let data = member.data(rlib).map_err(damaged)?;
        let embedded = || object::File::parse(data).ok()?.section_by_name(".llvmbc")?.data().ok();
        if member.name().ends_with(b".rcgu.o") {
            found.extend(if data.starts_with(b"BC\xC0\xDE") { Some(data) } else { embedded() });
        }
    }
    Ok(found)
}
