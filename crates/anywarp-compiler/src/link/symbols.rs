//! Checks that the files of a program agree about their symbols, and prepares them to be joined.

use std::collections::BTreeMap;

use anywarp_core::portable::{KERNEL_ATTRIBUTE, UNSUPPORTED_ATTRIBUTE};
use anywarp_core::{AddressSpace, CompileError, CompileErrorKind, Diagnostic, Location};
use anywarp_llvm::{AttributePlace, Linkage, Module, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::forward::{self, Conversions};
use super::leaves;
use crate::import::names;
use crate::object::{Object, is_local, symbols};

/// One file's declaration or definition.
#[derive(Clone, Copy)]
struct Mention<'a, 'c> {
    object: &'a Object<'c>,
    symbol: Value<'c>,
}

impl Mention<'_, '_> {
    fn file(&self) -> &str {
        &self.object.interface.file
    }

    fn is_function(&self) -> bool {
        self.symbol.value_type().kind() == TypeKind::LLVMFunctionTypeKind
    }

    fn is_strong(&self) -> bool {
        !self.symbol.is_declaration() && self.symbol.linkage() == Linkage::LLVMExternalLinkage
    }

    fn is_shared(&self) -> bool {
        self.symbol.ty().address_space() == Some(AddressSpace::Shared as u32)
    }

    /// Whether the source makes a definition read-only, even if a constructor writes it.
    fn is_read_only(&self) -> bool {
        let (name, variables) = (self.symbol.name(), &self.object.interface.variables);
        match variables.iter().find(|variable| variable.symbol == name) {
            Some(variable) => variable.read_only,
            None => self.symbol.is_global_variable() && self.symbol.is_read_only(),
        }
    }

    /// clang does not mark a declared `const` object of a class as constant, so structs are exempt.
    fn is_declared_mutable(&self) -> bool {
        self.symbol.is_declaration()
            && !self.symbol.is_read_only()
            && self.symbol.ty().address_space() != Some(AddressSpace::Constant as u32)
            && element(self.symbol.value_type()).kind() != TypeKind::LLVMStructTypeKind
    }

    fn location(&self) -> Location {
        let own = Some(self.symbol).filter(|it| it.is_function()).and_then(names::definition);
        own.or_else(|| names::some_use(self.symbol))
            .unwrap_or_else(|| self.object.interface.location())
    }

    fn type_name(&self) -> String {
        match (self.is_function(), self.is_shared()) {
            (true, _) => forward::describe_function(self.symbol),
            (_, true) => format!("shared {}", forward::describe_type(self.symbol.value_type())),
            _ => forward::describe_type(self.symbol.value_type()),
        }
    }
}

/// Gives each function that no file defines, with the message for a kernel that reaches it.
pub(super) fn resolve(objects: &[Object<'_>]) -> Result<Vec<(String, String)>, CompileError> {
    let mut table = BTreeMap::<String, Vec<Mention<'_, '_>>>::new();
    for object in objects {
        for symbol in symbols(&object.module).into_iter().filter(|&symbol| !is_local(symbol)) {
            table.entry(symbol.name()).or_default().push(Mention { object, symbol });
        }
    }
    let (mut diagnostics, mut defined, mut undefined) = (Vec::new(), Vec::new(), Vec::new());
    for (name, mentions) in &table {
        let mut definitions = mentions.iter().filter(|it| !it.symbol.is_declaration());
        let Some(chosen) = mentions.iter().find(|it| it.is_strong()).or(definitions.next()) else {
            let symbol = mentions[0].symbol;
            let is_explained =
                || symbol.attribute(AttributePlace::Function, UNSUPPORTED_ATTRIBUTE).is_some();
            if symbol.is_function() && !name.starts_with("anywarp.") && !is_explained() {
                undefined.push(mentions);
            }
            continue;
        };
        defined.push(*chosen);
        for other in mentions.iter().filter(|it| it.symbol != chosen.symbol) {
            let location = other.location();
            if let Err(message) = reconcile(*other, *chosen) {
                diagnostics.push(Diagnostic::error(Some(location), message));
            }
        }
    }
    if !diagnostics.is_empty() {
        return Err(CompileError { kind: CompileErrorKind::Invalid, diagnostics });
    }
    Ok(explain_undefined(&undefined, &defined))
}

/// Makes `other` fit the definition that was chosen, or says why it cannot.
fn reconcile<'c>(other: Mention<'_, 'c>, chosen: Mention<'_, 'c>) -> Result<(), String> {
    let (symbol, name) = (other.symbol, || names::full_name(chosen.symbol));
    let (here, there) = (other.file(), chosen.file());
    if other.is_strong() {
        return Err(format!("`{}` is defined twice: in {there} and in {here}", name()));
    }
    let is_kernel = chosen.symbol.is_function()
        && chosen.symbol.attribute(AttributePlace::Function, KERNEL_ATTRIBUTE).is_some();
    if is_kernel && symbol.is_declaration() && symbol.is_used() {
        return Err(format!("`{}` is a kernel of {there}, so {here} cannot call it", name()));
    }
    let verb = if symbol.is_declaration() { "declared" } else { "defined" };
    let (ours, theirs) = (other.type_name(), chosen.type_name());
    let mismatch = |ours: &str| {
        format!(
            "`{}` is {verb} as `{ours}` in {here}, but defined as `{theirs}` in {there}",
            name()
        )
    };
    let (ty, wanted) = (symbol.value_type(), chosen.symbol.value_type());
    if !other.is_function() || !chosen.is_function() {
        let agrees = other.is_function() == chosen.is_function()
            && other.is_shared() == chosen.is_shared()
            && variable_fits(other, ty, wanted);
        if agrees && other.is_declared_mutable() && chosen.is_read_only() {
            let name = name();
            return Err(format!(
                "`{name}` is declared as mutable in {here}, but defined as constant in {there}"
            ));
        }
        return if agrees { Ok(()) } else { Err(mismatch(&ours)) };
    }

    let module = &other.object.module;
    // An alias has no attributes to compare.
    if symbol.is_function() && chosen.symbol.is_function() {
        if !values_in_memory_fit(module, symbol, chosen.symbol) {
            return Err(mismatch(&ours));
        }
        if let Some((part, ours, theirs)) = opposite_extension(symbol, chosen.symbol) {
            let name = name();
            return Err(format!(
                "{part} of `{name}` is {verb} as {ours} in {here}, but defined as {theirs} in {there}"
            ));
        }
    }
    if forward::is_same_function(ty, wanted) {
        return Ok(());
    }
    if !symbol.is_declaration() || !forward::can_forward(ty, wanted, Conversions::Spaces) {
        return Err(mismatch(&ours));
    }
    symbol.set_name("");
    let target = module.add_function(&chosen.symbol.name(), forward::with_pointers_of(ty, wanted));
    forward::copy_abi_attributes(symbol, target);
    forward::redirect(module, symbol, target, Conversions::Spaces)
        .map_err(|wrong| mismatch(&wrong.ty.to_string()))
}

fn values_in_memory_fit<'c>(module: &Module<'c>, a: Value<'c>, b: Value<'c>) -> bool {
    let (ours, theirs) = (forward::values_in_memory(a), forward::values_in_memory(b));
    let size = |ty| module.layout().size_of(ty);
    ours.len() == theirs.len()
        && ours.into_iter().zip(theirs).all(|pair| match pair {
            (Some(a), Some(b)) => size(a) == size(b) && leaves::agree(module, a, b),
            (a, b) => a.is_none() && b.is_none(),
        })
}

/// The first narrow integer that one function takes for signed and the other for unsigned, and
/// what each takes it for.
fn opposite_extension(a: Value<'_>, b: Value<'_>) -> Option<(String, &'static str, &'static str)> {
    let sign = |function: Value<'_>, place| {
        let mut kinds = [("signext", "signed"), ("zeroext", "unsigned")].into_iter();
        kinds.find(|(name, _)| function.attribute(place, name).is_some()).map(|(_, sign)| sign)
    };
    let parameters = (0..a.parameters().len() as u32).map(AttributePlace::Parameter);
    parameters.chain([AttributePlace::Return]).find_map(|place| {
        let (ours, theirs) = (sign(a, place)?, sign(b, place)?);
        let part = match place {
            AttributePlace::Parameter(index) => format!("parameter {}", index + 1),
            _ => "the result".into(),
        };
        (ours != theirs).then_some((part, ours, theirs))
    })
}

/// clang gives a variable the type of its initialiser, which may be a struct where the source has
/// an array or a union. So only sizes and scalars can be compared.
fn variable_fits<'c>(other: Mention<'_, 'c>, ty: Type<'c>, wanted: Type<'c>) -> bool {
    if !ty.is_sized() {
        return true;
    }
    let module = &other.object.module;
    // An array of unknown length has no elements, so its first stands for it.
    let known = match module.layout().size_of(ty) {
        0 => element(ty),
        size if size == module.layout().size_of(wanted) => ty,
        _ => return false,
    };
    let is_struct = |ty: Type<'_>| ty.kind() == TypeKind::LLVMStructTypeKind;
    let (ours, theirs) = (element(ty), element(wanted));
    match is_struct(ours) || is_struct(theirs) {
        true => leaves::agree(module, known, wanted),
        false => ours == theirs || (ours.is_pointer() && theirs.is_pointer()),
    }
}

/// What is inside any number of arrays.
fn element(mut ty: Type<'_>) -> Type<'_> {
    while ty.kind() == TypeKind::LLVMArrayTypeKind {
        ty = ty.member(0);
    }
    ty
}

fn explain_undefined(
    undefined: &[&Vec<Mention<'_, '_>>],
    defined: &[Mention<'_, '_>],
) -> Vec<(String, String)> {
    if undefined.is_empty() {
        return Vec::new();
    }
    let namesakes: FxHashMap<_, _> =
        defined.iter().map(|mention| (names::source_name(mention.symbol), mention)).collect();
    let explain = |mentions: &&Vec<Mention<'_, '_>>| {
        let (symbol, files) = (mentions[0].symbol, mentions.iter().map(Mention::file));
        let (name, files) = (names::full_name(symbol), Vec::from_iter(files).join(", "));
        let mut message = format!("`{name}` is used but not defined: it is declared in {files}");
        match namesakes.get(&names::source_name(symbol)) {
            Some(other) => {
                let (theirs, file) = (names::full_name(other.symbol), other.file());
                let is_c = |symbol: Value<'_>| !symbol.name().starts_with("_Z");
                let differs = is_c(symbol) != is_c(other.symbol);
                let hint = if differs { ", and only one of them has C linkage" } else { "" };
                message += &format!(", but {file} defines `{theirs}`{hint}");
            }
            None => message += ", and no linked file defines it",
        }
        (symbol.name(), message)
    };
    undefined.iter().map(explain).collect()
}

/// LLVM's linker drops and renames what is local or `linkonce`, whereas an interface's symbols must
/// survive under the names that it holds.
pub(super) fn pin(objects: &mut [Object<'_>]) {
    let mut counts = FxHashMap::<String, u32>::default();
    for symbol in objects.iter().flat_map(|object| symbols(&object.module)) {
        *counts.entry(symbol.name()).or_default() += 1;
    }
    for Object { module, interface } in objects {
        let listed: FxHashSet<_> = interface.symbols_mut().map(|name| name.clone()).collect();
        let mut renamed = FxHashMap::default();
        for symbol in symbols(module) {
            let name = symbol.name();
            match symbol.linkage() {
                Linkage::LLVMLinkOnceODRLinkage => symbol.set_linkage(Linkage::LLVMWeakODRLinkage),
                Linkage::LLVMLinkOnceAnyLinkage => symbol.set_linkage(Linkage::LLVMWeakAnyLinkage),
                _ if is_local(symbol) && listed.contains(&name) => {
                    symbol.set_linkage(Linkage::LLVMExternalLinkage);
                    if counts[&name] > 1 {
                        let mut spare = (1..).map(|number| format!("{name}.{number}"));
                        let unique = spare.find(|it| !counts.contains_key(it)).unwrap_or_default();
                        symbol.set_name(&unique);
                        counts.insert(unique.clone(), 1);
                        renamed.insert(name, unique);
                    }
                }
                _ => {}
            }
        }
        for name in interface.symbols_mut() {
            renamed.get(name).inspect(|&unique| name.clone_from(unique));
        }
    }
}
