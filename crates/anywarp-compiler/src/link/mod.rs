//! Linking: a source's object, its libraries and the runtime functions that it uses become one.

pub(crate) mod forward;
mod functions;
pub(crate) mod host_symbols;
mod leaves;
mod symbols;

use anywarp_core::{CompileError, Diagnostic, Domain, Links};
use anywarp_llvm::Context;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::import;
use crate::library::{Contents, Member};
use crate::object::{self, Interface, Object, exports, is_local};
use functions::Registry;

pub(crate) fn link<'c>(
    main: Object<'c>,
    links: &Links,
    domain: Domain,
) -> Result<Object<'c>, CompileError> {
    if domain == Domain::Host && !links.functions.is_empty() {
        let message =
            "runtime functions are for kernels; host code takes libraries and host symbols";
        return Err(CompileError::invalid(Some(main.interface.location()), message));
    }
    let mut objects = gather(main, links, domain)?;
    let undefined = symbols::resolve(&objects)?;
    symbols::pin(&mut objects);

    let libraries = objects.split_off(1);
    let Object { module, interface: own } = objects.remove(0);
    let mut interfaces = Vec::new();
    for Object { module: library, interface } in libraries {
        module.link(library).map_err(|error| {
            let message = format!("this file cannot be linked with {}: {error}", own.file);
            CompileError::invalid(Some(interface.location()), message)
        })?;
        interfaces.push(interface);
    }
    for (name, message) in undefined.iter().filter(|_| domain == Domain::Device) {
        module.function(name).inspect(|&it| import::refusal::explain(&module, it, message));
    }
    Ok(Object { module, interface: merge(own, interfaces) })
}

/// Repeats the warnings of each library once.
pub(crate) fn add_warnings(links: &Links, warnings: &mut Vec<Diagnostic>) {
    let definitions = links.functions.iter().flat_map(|function| &function.definitions);
    let libraries = links.libraries.iter().chain(definitions.map(|it| &it.library));
    let mut seen = FxHashSet::default();
    for library in libraries.filter(|it| !it.warnings.is_empty() && seen.insert(&it.contents)) {
        warnings.extend_from_slice(&library.warnings);
    }
}

/// A file that is linked only if something needs one of its symbols.
enum Spare<'c> {
    Member(Member),
    Definitions(Object<'c>),
}

#[derive(Default)]
struct Spares<'c> {
    files: Vec<Option<Spare<'c>>>,
    /// The first file that exports each name.
    exporters: FxHashMap<String, usize>,
}

impl<'c> Spares<'c> {
    fn add(&mut self, exports: Vec<String>, file: Spare<'c>) {
        for name in exports {
            self.exporters.entry(name).or_insert(self.files.len());
        }
        self.files.push(Some(file));
    }

    fn take(&mut self, name: &str) -> Option<Spare<'c>> {
        self.files[*self.exporters.get(name)?].take()
    }
}

/// All the files of the program, starting with `main`.
fn gather<'c>(
    main: Object<'c>,
    links: &Links,
    domain: Domain,
) -> Result<Vec<Object<'c>>, CompileError> {
    let context: &'c Context = main.module.context();
    let registry = Registry::new(&links.functions)?;
    let (mut objects, mut spares) = (vec![main], Spares::default());
    for object in functions::definitions(context, &links.functions)? {
        spares.add(exports(&object.module), Spare::Definitions(object));
    }
    for library in &links.libraries {
        let contents = Contents::read(library, domain)?;
        for mut member in contents.members {
            match contents.is_archive {
                true => spares.add(std::mem::take(&mut member.exports), Spare::Member(member)),
                false => objects.push(member.load(context)?),
            }
        }
    }
    objects.iter().try_for_each(|object| registry.adapt_calls(object, true))?;

    let mut defined: FxHashSet<_> = objects.iter().flat_map(|it| exports(&it.module)).collect();
    let (mut dispatched, mut next) = (FxHashSet::default(), 0);
    while let Some(object) = objects.get(next) {
        next += 1;
        for name in mentioned_names(object, domain) {
            let added = if let Some(function) = registry.get(&name) {
                // Even a name that the program defines, so that this is reported.
                dispatched.insert(name).then(|| functions::dispatcher(context, function))
            } else if defined.contains(&name) {
                None
            } else {
                let (object, replace_ours) = match spares.take(&name) {
                    Some(Spare::Member(member)) => (member.load(context)?, true),
                    // A definition may be written in terms of the function that it replaces.
                    Some(Spare::Definitions(object)) => (object, false),
                    None => continue,
                };
                registry.adapt_calls(&object, replace_ours)?;
                Some(object)
            };
            defined.extend(added.iter().flat_map(|object| exports(&object.module)));
            objects.extend(added);
        }
    }
    Ok(objects)
}

/// What `object` defines or uses, and what our own definitions of those will use.
fn mentioned_names(object: &Object<'_>, domain: Domain) -> Vec<String> {
    let mut names = Vec::new();
    for symbol in object::symbols(&object.module).into_iter().filter(|&symbol| !is_local(symbol)) {
        if symbol.is_declaration() && !symbol.is_used() {
            continue;
        }
        let name = symbol.name();
        if symbol.is_declaration() && domain == Domain::Device {
            names.extend(import::replaceable_part(&name).map(String::from));
        }
        names.push(name);
    }
    names
}

/// The source's kernels come first. Its constructors come last, so that they may use a library.
fn merge(own: Interface, libraries: Vec<Interface>) -> Interface {
    let all = || [&own].into_iter().chain(&libraries);
    let in_load_order = || libraries.iter().chain([&own]);
    // A template may be instantiated in several files.
    fn distinct<'a, T: Clone + 'a>(
        items: impl Iterator<Item = &'a T>,
        key: fn(&T) -> &str,
    ) -> Vec<T> {
        let mut seen = FxHashSet::default();
        items.filter(|item| seen.insert(key(item))).cloned().collect()
    }
    Interface {
        file: own.file.clone(),
        kernels: distinct(all().flat_map(|it| &it.kernels), |it| &it.symbol),
        variables: distinct(all().flat_map(|it| &it.variables), |it| &it.symbol),
        functions: distinct(all().flat_map(|it| &it.functions), |it| &it.symbol),
        aliases: distinct(all().flat_map(|it| &it.aliases), |it| &it.name),
        constructors: in_load_order().flat_map(|it| &it.constructors).cloned().collect(),
        destructors: in_load_order().flat_map(|it| &it.destructors).cloned().collect(),
    }
}
