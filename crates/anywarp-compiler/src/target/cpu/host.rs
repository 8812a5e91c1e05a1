//! Host functions, optimised as a C compiler would.

use anywarp_core::{CompileError, CpuLevel, Target};
use anywarp_llvm::{AttributePlace, Module, TargetMachine};

use crate::passes::fold_target;

const PIPELINE: &str = "default<O2>,function(loop-vectorize,slp-vectorizer,\
                        instcombine<no-verify-fixpoint>,simplifycfg)";

pub(super) fn optimise(
    module: &Module<'_>,
    machine: &TargetMachine,
    level: CpuLevel,
) -> Result<(), CompileError> {
    fold_target::run(module, Target::Cpu(level));
    module.strip_debug_info();
    for function in module.functions() {
        function.remove_attribute(AttributePlace::Function, "tune-cpu");
        if !function.is_declaration() {
            let processor = module.context().string_attribute("target-cpu", level.name());
            function.add_attribute(AttributePlace::Function, processor);
        }
    }
    module.run_passes(PIPELINE, Some(machine)).map_err(CompileError::internal)
}
