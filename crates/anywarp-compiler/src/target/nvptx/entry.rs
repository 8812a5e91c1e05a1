//! What PTX is told about a kernel: its name, its launch bounds, and where its constants are.

use anywarp_core::portable::KERNEL_ATTRIBUTE;
use anywarp_core::{AddressSpace, CompileError, ImageKernel};
use anywarp_llvm::{AttributePlace, Module, Opcode, Value};
use anywarp_simt::portable::{is_plain_access, is_shared_variable};

use crate::import::{address_spaces, nvvm};

/// LLVM's number for the `ptx_kernel` convention.
const KERNEL_CONVENTION: u32 = 71;

/// Identifiers that PTX keeps for itself, or for the driver's functions.
const RESERVED: [&str; 8] =
    ["_", "$", "WARP_SZ", "function_name", "inlined_at", "malloc", "free", "vprintf"];

/// The symbol itself if PTX allows it. Otherwise `$` comes first, and each byte that PTX does not
/// allow becomes `$` and two hexadecimal digits.
pub(super) fn name(symbol: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if symbol.bytes().all(|byte| is_plain(byte) || byte == b'$')
        && symbol.starts_with(|first: char| !first.is_ascii_digit())
        && !RESERVED.contains(&symbol)
    {
        return symbol.into();
    }
    let escape =
        |byte| if is_plain(byte) { char::from(byte).into() } else { format!("${byte:02x}") };
    ["$".into()].into_iter().chain(symbol.bytes().map(escape)).collect()
}

/// `block` is the shape that the image is for, if it is not general.
pub(super) fn describe<'c>(
    module: &Module<'c>,
    function: Value<'c>,
    kernel: &ImageKernel,
    block: Option<[u32; 3]>,
) {
    let (context, place) = (module.context(), AttributePlace::Function);
    let symbols = module.functions().into_iter().chain(module.globals());
    for local in symbols.filter(|&it| it != function && !it.is_declaration()) {
        // No name of the user's can then meet one of PTX's, or a kernel's.
        local.set_name(&format!("{}$local", name(&local.name())));
        if is_shared_variable(local) {
            local.set_initialiser(local.value_type().undef());
        }
    }
    function.set_name(&kernel.entry);
    function.set_calling_convention(KERNEL_CONVENTION);
    function.remove_attribute(place, KERNEL_ATTRIBUTE);

    let add = |key: &str, value: &str| {
        function.add_attribute(place, context.string_attribute(key, value))
    };
    match (block.or(kernel.signature.required_block), kernel.signature.max_block_threads) {
        (Some([x, y, z]), _) => add("nvvm.reqntid", &format!("{x},{y},{z}")),
        (None, Some(threads)) => add("nvvm.maxntid", &threads.to_string()),
        (None, None) => {}
    }
    for (key, value) in function.attributes(place).into_iter().filter_map(|it| it.as_string()) {
        if let Some(hint) = key.strip_prefix(nvvm::KEPT) {
            function.remove_attribute(place, &key);
            add(&format!("nvvm.{hint}"), &value);
        }
    }
    for defined in module.functions().into_iter().filter(|it| !it.is_declaration()) {
        // No C library is there for LLVM to call, and a library's own processor is not ours.
        defined.add_attribute(place, context.string_attribute("no-builtins", ""));
        ["target-cpu", "target-features"]
            .into_iter()
            .for_each(|it| defined.remove_attribute(place, it));
    }
}

/// PTX's constant space is a bank of 64 KiB that the loader fills. A constant pointer of portable
/// IR may instead point to a buffer or into the state, so all of them become global pointers whose
/// loads go through the read-only cache.
pub(super) fn move_constants_to_global(module: Module<'_>) -> Result<Module<'_>, CompileError> {
    let is_constant = |value: Value<'_>| {
        value.ty().scalar().address_space() == Some(AddressSpace::Constant as u32)
    };
    let mut found = module.globals().into_iter().any(is_constant);
    for function in module.functions() {
        found |= function.parameters().into_iter().any(is_constant);
        for instruction in function.instructions() {
            found |=
                is_constant(instruction) || instruction.operands().into_iter().any(is_constant);
            if instruction.is(Opcode::LLVMLoad)
                && is_constant(instruction.operand(0))
                && is_plain_access(instruction)
            {
                instruction.mark("invariant.load");
            }
        }
    }
    if found {
        address_spaces::remap(module, &[(0, 0), (1, 1), (3, 3), (4, 1)])
    } else {
        Ok(module)
    }
}
