//! Where variables live: in the image, in the module's state, or in a block's shared memory.

use anywarp_core::{
    AddressSpace, CompileError, Global, Relocation, StateLayout, cpu_abi, limits, runtime,
};
use anywarp_llvm::{Module, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builtins::Builtins;
use super::initialiser::{Initialiser, parts_of};
use super::{escapes, names, refusal, variables};
use crate::object::Variable;
use crate::shim::expand_constant_users;

/// What `anywarp.shared.dynamic` promises.
pub(super) const DYNAMIC_SHARED_ALIGN: u64 = 128;

/// Enough for the host to read any scalar in place.
const COPY_ALIGN: u64 = 16;

pub(super) fn is_shared(variable: Value<'_>) -> bool {
    variable.ty().address_space() == Some(AddressSpace::Shared as u32)
}

/// Whether a kernel or the host may change a variable that outlives a launch.
pub(super) fn is_mutable(variable: Value<'_>) -> bool {
    !is_shared(variable) && (!variable.is_read_only() || variable.is_externally_initialised())
}

/// The guard of a static local variable that has a dynamic initialiser.
fn is_guard(variable: Value<'_>) -> bool {
    variable.name().starts_with("_ZGVZ")
}

fn about(variable: Value<'_>, complaint: &str) -> String {
    format!("`{}` {complaint}", names::source_name(variable))
}

fn unsupported(variable: Value<'_>, complaint: &str) -> CompileError {
    CompileError::unsupported(names::some_use(variable), about(variable, complaint))
}

/// `constants` are added at the end, unless they are in the state anyway.
pub(super) fn lay_out(
    module: &Module<'_>,
    sources: &[Variable],
    constants: Vec<Global>,
    runtime: Option<runtime::Needs>,
) -> Result<StateLayout, CompileError> {
    let members = state_members(module)?;
    let mut state = StateLayout { runtime, ..StateLayout::default() };
    if runtime.is_some() {
        (state.size, state.align) = (runtime::STATUS.end as u64, runtime::ALIGN);
    }
    let offsets = place_members(module, &members, sources, &mut state)?;
    let placed: FxHashSet<_> = members.iter().map(|member| member.name()).collect();
    for constant in constants.into_iter().filter(|constant| !placed.contains(&constant.symbol)) {
        append(&mut state, constant, COPY_ALIGN).map_err(|text| CompileError::limit(None, text))?;
    }
    // Now that they are described, the members must stop using each other.
    members.iter().for_each(|member| member.set_initialiser(member.value_type().zero()));

    for variable in module.globals() {
        if let Some(&offset) = offsets.get(&variable) {
            replace_address(module, variable, "state", offset);
        } else if is_shared(variable) {
            import_shared(module, variable)?;
        } else if is_guard(variable) {
            refuse_users(module, variable, "a static variable must have a constant initialiser");
        } else if variable.is_declaration() {
            refuse_users(module, variable, &about(variable, "is declared, but never defined"));
        } else {
            flatten_expressions(module, variable)?;
        }
    }
    Ok(state)
}

/// The variables that are mutable, hold an address or may have their address held, in module order.
fn state_members<'c>(module: &Module<'c>) -> Result<Vec<Value<'c>>, CompileError> {
    let mut variables = module.globals();
    let mut members = FxHashSet::from_iter(escapes::escaping_constants(module)?);
    for &variable in &variables {
        let Some(initialiser) = variable.initialiser().filter(|_| !is_shared(variable)) else {
            continue;
        };
        let mut targets = parts_of(initialiser);
        targets.retain(|part| part.is_global_variable());
        if let Some(&target) = targets.iter().find(|&&to| is_shared(to) || to.is_declaration()) {
            let why = if is_shared(target) { "is in shared memory" } else { "is never defined" };
            let complaint =
                format!("starts with an address that is unknown: {}", about(target, why));
            return Err(unsupported(variable, &complaint));
        }
        if (is_mutable(variable) && !is_guard(variable)) || !targets.is_empty() {
            members.insert(variable);
        }
        members.extend(targets);
    }
    variables.retain(|variable| members.contains(variable));
    Ok(variables)
}

/// Gives the offset at which `global` now lies, or the limit that it is past.
fn append(state: &mut StateLayout, mut global: Global, align: u64) -> Result<u64, String> {
    let name = &global.name;
    if align > cpu_abi::ALIGN {
        return Err(format!("`{name}` needs an alignment above {} bytes", cpu_abi::ALIGN));
    }
    let offset = state.size.next_multiple_of(align);
    // An empty variable still has an address of its own.
    (state.size, state.align) = (offset.saturating_add(global.size.max(1)), state.align.max(align));
    if state.size > limits::STATE_BYTES {
        let most = limits::STATE_BYTES >> 30;
        return Err(format!("`{name}` takes the module's variables past {most} GiB"));
    }
    global.offset = offset;
    state.globals.push(global);
    Ok(offset)
}

fn place_members<'c>(
    module: &Module<'c>,
    members: &[Value<'c>],
    sources: &[Variable],
    state: &mut StateLayout,
) -> Result<FxHashMap<Value<'c>, u64>, CompileError> {
    let sources: FxHashMap<_, _> = sources.iter().map(|it| (it.symbol.as_str(), it)).collect();
    let mut offsets = FxHashMap::default();
    for &member in members {
        let align = member.alignment().max(module.layout().align_of(member.value_type()));
        let global = variables::entry(module, member, sources.get(member.name().as_str()).copied());
        let offset = append(state, global, align.into());
        offsets.insert(
            member,
            offset.map_err(|text| CompileError::limit(names::some_use(member), text))?,
        );
    }
    for (&member, global) in members.iter().zip(&mut state.globals) {
        let Initialiser { bytes, addresses } = evaluate(module, member)?;
        global.initialiser = bytes;
        // Each address is that of a member, by the definition of the members.
        state.relocations.extend(addresses.iter().map(|address| Relocation {
            at: global.offset + address.at,
            target: address.offset.wrapping_add_unsigned(offsets[&address.variable]),
        }));
    }
    Ok(offsets)
}

fn evaluate<'c>(module: &Module<'c>, variable: Value<'c>) -> Result<Initialiser<'c>, CompileError> {
    let value = variable.initialiser().unwrap_or_else(|| variable.value_type().zero());
    Initialiser::of(module.layout(), value).map_err(|part| {
        unsupported(variable, &format!("starts with a value that cannot be computed: {part}"))
    })
}

/// Rewrites as plain bytes a constant that holds expressions, as a table of functions does.
fn flatten_expressions<'c>(module: &Module<'c>, variable: Value<'c>) -> Result<(), CompileError> {
    let parts = variable.initialiser().map(parts_of).unwrap_or_default();
    if parts.iter().all(|part| part.constant_opcode().is_none()) {
        return Ok(());
    }
    let (layout, ty) = (module.layout(), variable.value_type());
    let mut bytes = evaluate(module, variable)?.bytes;
    bytes.resize(layout.size_of(ty) as usize, 0);
    let (value, name) = (module.context().const_bytes(&bytes), variable.name());
    let flat = module.add_global("", value.ty(), variable.ty().address_space().unwrap_or(0));
    flat.set_initialiser(value);
    flat.set_read_only(true);
    flat.set_alignment(variable.alignment().max(layout.align_of(ty)));
    flat.internalise();
    variable.replace_with(flat);
    flat.set_name(&name);
    Ok(())
}

fn import_shared<'c>(module: &Module<'c>, variable: Value<'c>) -> Result<(), CompileError> {
    match variable.initialiser() {
        None if u64::from(variable.alignment()) > DYNAMIC_SHARED_ALIGN => {
            let complaint = format!("needs an alignment above {DYNAMIC_SHARED_ALIGN} bytes");
            refuse_users(module, variable, &about(variable, &complaint));
        }
        None => replace_address(module, variable, "shared.dynamic", 0),
        // Some producers write zeros for no initialiser, and NVIDIA's back end ignores them too.
        Some(value) if value.is_undef() || value.is_zero() => {
            variable.set_initialiser(value.ty().undef());
            variable.set_read_only(false);
            expand_constant_users(variable);
        }
        Some(_) => {
            return Err(unsupported(variable, "is shared, so it cannot have an initialiser"));
        }
    }
    Ok(())
}

/// Gives each instruction that uses `variable` the address that `address_for` makes for it, and
/// erases the variable. No initialiser may hold its address.
fn replace_uses<'c>(variable: Value<'c>, mut address_for: impl FnMut(Value<'c>) -> Value<'c>) {
    expand_constant_users(variable);
    let mut seen = FxHashSet::default();
    for user in variable.users().into_iter().filter(|&u| u.is_instruction() && seen.insert(u)) {
        let address = address_for(user);
        for index in (0..user.operand_count()).filter(|&index| user.operand(index) == variable) {
            user.set_operand(index, address);
        }
    }
    variable.replace_with(variable.ty().poison());
}

/// Moves `variable` to `offset` bytes from the address that the built-in `base` gives.
fn replace_address<'c>(module: &Module<'c>, variable: Value<'c>, base: &str, offset: u64) {
    let (ty, mut addresses) = (variable.ty(), FxHashMap::default());
    replace_uses(variable, |user| {
        let function = user.block().function();
        *addresses.entry(function).or_insert_with(|| {
            let start = function.entry_block().and_then(|entry| entry.first_ordinary());
            let builtins = Builtins::before(module, start.unwrap_or(user));
            let address =
                builtins.builder.add_constant_bytes(builtins.call(base, &[]), offset as i64);
            builtins.builder.pointer_cast(address, ty)
        })
    });
}

fn refuse_users<'c>(module: &Module<'c>, variable: Value<'c>, message: &str) {
    // Not null, which would let an optimiser delete the path, and the refusal with it.
    let address = module.context().const_i64(cpu_abi::ALIGN).constant_to_pointer(variable.ty());
    replace_uses(variable, |user| {
        refusal::at(module, user, message);
        address
    });
}
