//! The table of all that a kernel can name: its parameters, dynamic shared memory, the state's
//! globals, and the image's own variables, in that order.

use anywarp_core::limits::SHARED_BYTES;
use anywarp_core::stepped_abi::{Home, Variable};
use anywarp_core::{AddressSpace, CompileError, Signature, Type};
use anywarp_llvm::{Module, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Job;
use crate::builtin::Builtin;
use crate::scalar::shared::{is_shared_variable, too_much_shared};

/// What portable IR promises.
const DYNAMIC_SHARED_ALIGN: u32 = 128;

pub struct Variables<'c> {
    /// Each with its address in the image, if it has one.
    pub list: Vec<(Variable, Option<Value<'c>>)>,
    pub dynamic_shared: Option<Value<'c>>,
    pub static_shared_bytes: u64,
    indices: FxHashMap<Value<'c>, u32>,
}

impl<'c> Variables<'c> {
    pub fn of_dynamic_shared(kernel: &Signature) -> u32 {
        kernel.parameters.len() as u32
    }

    pub fn of_global(kernel: &Signature, index: u32) -> u32 {
        Self::of_dynamic_shared(kernel) + 1 + index
    }

    pub fn new(module: &Module<'c>, job: &Job<'_>) -> Result<Self, CompileError> {
        let entry = |name: &str, home, address| {
            (Variable { name: name.into(), home, is_written: false }, address)
        };
        let (in_image, dynamic_shared) = (module.globals(), add_dynamic_shared(module));
        let values = super::kernel_of(module, job)?.parameters();
        let (mut list, mut indices) = (Vec::new(), FxHashMap::default());
        for ((index, parameter), value) in (0..).zip(&job.signature.parameters).zip(values) {
            let argument = parameter.offset;
            let (home, address) = match parameter.ty {
                Type::Pointer { .. } => (Home::Buffer { argument }, None),
                Type::Local { .. } => (Home::Local { argument }, dynamic_shared),
                _ => (Home::Nowhere, None),
            };
            indices.extend(matches!(home, Home::Buffer { .. }).then_some((value, index)));
            list.push(entry(&parameter.name, home, address));
        }
        list.push(entry("", Home::DynamicShared, dynamic_shared));
        let in_state =
            |it: &anywarp_core::Global| Home::State { offset: it.offset, bytes: it.size };
        list.extend(job.globals.iter().map(|it| entry(&it.name, in_state(it), None)));

        let mut static_shared_bytes = 0_u64;
        for variable in in_image.into_iter().filter(|it| it.is_used() && !it.is_declaration()) {
            let bytes = module.layout().size_of(variable.value_type());
            let mut home = Home::Constant { bytes };
            if is_shared_variable(variable) {
                static_shared_bytes = static_shared_bytes.saturating_add(bytes);
                variable.set_initialiser(variable.value_type().zero());
                // As in the vectoriser's arena, an array of bytes can hold any type.
                variable.set_alignment(
                    variable.alignment().max(bytes.next_power_of_two().min(64) as u32),
                );
                home = Home::Shared { bytes };
            }
            indices.insert(variable, list.len() as u32);
            list.push(entry(&(job.name_of)(variable), home, Some(variable)));
        }
        if static_shared_bytes > SHARED_BYTES {
            return Err(too_much_shared(job.signature.location.clone()));
        }
        Ok(Self { list, dynamic_shared, static_shared_bytes, indices })
    }

    /// Of a pointer parameter of the kernel, or a variable of the image.
    pub fn index_of(&self, value: Value<'c>) -> Option<u32> {
        self.indices.get(&value).copied()
    }

    pub fn describe(&self, written: &FxHashSet<u32>) -> Vec<Variable> {
        let describe = |(index, (it, _)): (u32, &(Variable, _))| Variable {
            is_written: written.contains(&index),
            ..it.clone()
        };
        (0..).zip(&self.list).map(describe).collect()
    }
}

/// It lies in the image, since 32 bits must tell all shared addresses apart.
fn add_dynamic_shared<'c>(module: &Module<'c>) -> Option<Value<'c>> {
    let is_query = |&it: &Value<'c>| Builtin::of_function(it) == Some(Builtin::DynamicShared);
    module.functions().into_iter().find(is_query)?;
    let ty = module.context().int(8).array(SHARED_BYTES);
    let variable = module.add_global("anywarp.dynamic", ty, AddressSpace::Shared as u32);
    variable.set_initialiser(ty.zero());
    variable.set_alignment(DYNAMIC_SHARED_ALIGN);
    variable.internalise();
    Some(variable)
}
