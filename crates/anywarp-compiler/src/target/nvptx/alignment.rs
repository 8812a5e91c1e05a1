//! Passes a pointer parameter's alignment on to its accesses, so that they can be joined into vectors.
//!
//! LLVM forgets the alignment where it casts the parameter to the global space.

use anywarp_core::CompileError;
use anywarp_llvm::{AttributePlace, Builder, Module, Opcode};

/// The widest access, which a variant's buffers are aligned for.
const VECTOR_BYTES: u64 = 16;

/// The module is optimised.
pub(super) fn pass_on(module: &Module<'_>) -> Result<(), CompileError> {
    let mut masks = Vec::new();
    for function in module.functions() {
        for (index, parameter) in (0..).zip(function.parameters()) {
            let align = function.attribute(AttributePlace::Parameter(index), "align");
            let Some(align) = align.map(|it| it.number()).filter(|&it| it >= VECTOR_BYTES) else {
                continue;
            };
            for cast in parameter.users().into_iter().filter(|it| it.is(Opcode::LLVMAddrSpaceCast))
            {
                let Some(next) = cast.next_instruction() else { continue };
                let bits = module.context().const_i64(align.wrapping_neg());
                let mask = module.intrinsic("llvm.ptrmask", &[cast.ty(), bits.ty()]);
                let masked = Builder::before(module.context(), next).call(mask, &[cast, bits]);
                cast.replace_all_uses_with(masked);
                masked.set_operand(0, cast);
                masks.push((masked, cast));
            }
        }
    }
    if !masks.is_empty() {
        module.run_passes("function(infer-alignment)", None).map_err(CompileError::internal)?;
    }
    masks.into_iter().for_each(|(masked, cast)| masked.replace_with(cast));
    Ok(())
}
