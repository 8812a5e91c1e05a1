//! An embedder's runtime functions.
//!
//! Each becomes a function of its own name and prototype, which picks a definition by the target
//! test. A unit therefore stays the same for all targets.

use anywarp_core::portable::KERNEL_ATTRIBUTE;
use anywarp_core::{CompileError, Domain, Library, Location, Prototype, RuntimeFunction};
use anywarp_llvm::{AttributePlace, Builder, Context, Linkage, Module, Value};
use rustc_hash::FxHashMap;

use super::forward::{self, Conversions};
use crate::import::{self, names};
use crate::library::{Contents, whole};
use crate::object::{Interface, Object, declare_external, is_local, symbols};

const CONVERSIONS: Conversions = Conversions::SpacesAndIntegers;

pub(super) struct Registry<'a> {
    functions: FxHashMap<&'a str, &'a RuntimeFunction>,
}

/// The symbol under which a function's definition at `index` is exported.
fn definition_symbol(function: &RuntimeFunction, index: usize) -> String {
    format!("definition {index} of {}", function.name)
}

/// The error for `file`, which `verb`s a registered name as the type `found`.
pub(super) fn disagreement(
    (name, prototype): (&str, &Prototype),
    location: Location,
    verb: &str,
    found: &str,
) -> CompileError {
    let file = &location.file;
    let message =
        format!("`{name}` is registered as `{prototype}`, but {file} {verb} it as `{found}`");
    CompileError::invalid(Some(location), message)
}

/// Makes the calls of `old` call `target`, which has the registered prototype.
pub(super) fn redirect_checked<'c>(
    module: &Module<'c>,
    file: &Location,
    registered: (&str, &Prototype),
    old: Value<'c>,
    target: Value<'c>,
) -> Result<(), CompileError> {
    let fail = |at: Option<Location>, found: String| {
        disagreement(registered, at.unwrap_or_else(|| file.clone()), "calls", &found)
    };
    if forward::values_in_memory(old).iter().any(Option::is_some) {
        return Err(fail(names::some_use(old), forward::describe_function(old)));
    }
    forward::redirect(module, old, target, CONVERSIONS)
        .map_err(|wrong| fail(wrong.location, forward::beside_prototype(wrong.ty)))
}

impl<'a> Registry<'a> {
    pub fn new(list: &'a [RuntimeFunction]) -> Result<Self, CompileError> {
        let mut functions = FxHashMap::default();
        for function in list {
            let name = function.name.as_str();
            let is_reserved = ["llvm.", "anywarp."].iter().any(|prefix| name.starts_with(prefix));
            let problem = if name.is_empty() || name.contains('\0') || is_reserved {
                "cannot be the name of a runtime function"
            } else if functions.insert(name, function).is_some() {
                "is registered twice"
            } else {
                continue;
            };
            return Err(CompileError::invalid(None, format!("{name:?} {problem}")));
        }
        Ok(Self { functions })
    }

    pub fn get(&self, name: &str) -> Option<&'a RuntimeFunction> {
        self.functions.get(name).copied()
    }

    /// Checks the calls of runtime functions in `object`, and gives them the registered name and
    /// type. With `replace_ours`, so it does those of our math and header functions of such a name.
    pub fn adapt_calls(&self, object: &Object<'_>, replace_ours: bool) -> Result<(), CompileError> {
        if self.functions.is_empty() {
            return Ok(());
        }
        let (module, mut found) = (&object.module, Vec::new());
        for old in module.functions().into_iter().filter(|function| function.is_used()) {
            let name = match names::of_our_function(old) {
                Some(name) => Some(name).filter(|_| replace_ours),
                None if !old.is_declaration() => None,
                None if self.get(&old.name()).is_some() => Some(old.name()),
                None => Some(names::source_name(old)),
            };
            let Some(function) = name.and_then(|name| self.get(&name)) else { continue };
            let ty = forward::ir_type(module.context(), &function.prototype);
            // Our headers overload their names, and only the overload that fits is meant.
            if old.is_declaration() || forward::can_forward(old.value_type(), ty, CONVERSIONS) {
                old.set_name("");
                found.push((old, function, ty));
            }
        }
        for (old, function, ty) in found {
            // An unused declaration may hold the name, with any type.
            let unused =
                module.function(&function.name).filter(|it| it.is_declaration() && !it.is_used());
            unused.into_iter().for_each(Value::erase);
            let target = declare_external(module, &function.name, ty);
            let registered = (function.name.as_str(), &function.prototype);
            redirect_checked(module, &object.interface.location(), registered, old, target)?;
        }
        Ok(())
    }
}

/// The files that hold definitions, each once, and exporting nothing else.
pub(super) fn definitions<'c>(
    context: &'c Context,
    functions: &[RuntimeFunction],
) -> Result<Vec<Object<'c>>, CompileError> {
    let mut positions = FxHashMap::<&[u8], usize>::default();
    let (mut objects, mut entries) = (Vec::new(), Vec::new());
    for function in functions {
        for (index, definition) in function.definitions.iter().enumerate() {
            let position = *positions.entry(&definition.library.contents).or_insert(objects.len());
            if position == objects.len() {
                objects.push(load(context, &definition.library)?);
            }
            entries.push(export(&objects[position], function, index)?);
        }
    }
    for Object { module, interface } in &mut objects {
        interface.kernels.clear();
        for symbol in symbols(module).into_iter().filter(|symbol| !symbol.is_declaration()) {
            symbol.set_linkage(Linkage::LLVMInternalLinkage);
            if symbol.is_function() {
                symbol.remove_attribute(AttributePlace::Function, KERNEL_ATTRIBUTE);
            }
        }
    }
    entries.into_iter().for_each(|entry| entry.set_linkage(Linkage::LLVMExternalLinkage));
    Ok(objects)
}

fn load<'c>(context: &'c Context, library: &Library) -> Result<Object<'c>, CompileError> {
    let Contents { file, is_archive, mut members, .. } = Contents::read(library, Domain::Device)?;
    let Some(member) = members.pop().filter(|_| !is_archive) else {
        let message = "an archive cannot define a runtime function; give one source or IR file";
        return Err(CompileError::unsupported(Some(whole(&file)), message));
    };
    member.load(context)
}

/// Adds a function of the registered type that calls the file's definition.
fn export<'c>(
    Object { module, interface }: &Object<'c>,
    function: &RuntimeFunction,
    index: usize,
) -> Result<Value<'c>, CompileError> {
    let RuntimeFunction { name, prototype, .. } = function;
    let ty = forward::ir_type(module.context(), prototype);
    let is_open = |it: &Value<'c>| !it.is_declaration() && !is_local(*it);
    let candidates = match module.function(name).filter(is_open) {
        Some(exact) => vec![exact],
        None => {
            let open = module.functions().into_iter().filter(is_open);
            open.filter(|&it| names::source_name(it) == *name).collect()
        }
    };
    let fits = |it: &&Value<'c>| {
        forward::prototype_of(**it).is_some()
            && forward::can_forward(ty, it.value_type(), CONVERSIONS)
    };
    let exact = candidates.iter().filter(fits).find(|it| it.value_type() == ty);
    let Some(&target) = exact.or(candidates.iter().find(fits)) else {
        return Err(match candidates.first() {
            Some(&wrong) => {
                let location = names::definition(wrong).unwrap_or_else(|| interface.location());
                let found = forward::prototype_of(wrong).map(|it| it.to_string());
                let found = found.unwrap_or_else(|| forward::describe_function(wrong));
                disagreement((name, prototype), location, "defines", &found)
            }
            None => {
                let message = format!("this file does not define the runtime function `{name}`");
                CompileError::invalid(Some(interface.location()), message)
            }
        });
    };
    let (entry, builder) = forward::new_wrapper(module, name, ty);
    entry.set_name(&definition_symbol(function, index));
    forward::forward(&builder, entry, target);
    Ok(entry)
}

/// The file that defines `function` under its own name.
pub(super) fn dispatcher<'c>(context: &'c Context, function: &RuntimeFunction) -> Object<'c> {
    let RuntimeFunction { name, prototype, definitions } = function;
    let module = Module::new(context, "runtime function");
    module.set_layout(anywarp_core::portable::DATA_LAYOUT);
    let ty = forward::ir_type(context, prototype);
    let (entry, builder) = forward::new_wrapper(&module, name, ty);
    entry.set_name(name);
    entry.set_linkage(Linkage::LLVMExternalLinkage);

    let mut order: Vec<_> = definitions.iter().map(|it| it.target).enumerate().collect();
    order.sort_by_key(|(_, test)| test.map(|test| test.version != 0));
    let call = |builder: &Builder<'c>, index| {
        forward::forward(builder, entry, module.declare(&definition_symbol(function, index), ty));
    };
    let mut is_complete = false;
    for (index, test) in order.into_iter().rev() {
        let Some(test) = test else {
            call(&builder, index);
            is_complete = true;
            break;
        };
        let [matched, other] = [(); 2].map(|()| entry.append_block());
        builder.branch(import::test_target(&module, &builder, test), matched, other);
        call(&Builder::at_end(context, matched), index);
        builder.move_to_end(other);
    }
    if !is_complete {
        import::fall_back_on_ours(&module, &builder, entry);
    }
    let file = "the registered runtime functions".into();
    drop(builder);
    Object { module, interface: Interface { file, ..Interface::default() } }
}
