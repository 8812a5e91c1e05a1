//! Code generation.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::{Once, PoisonError, RwLock};

use llvm_sys::target_machine::{
    LLVMCodeGenFileType, LLVMCodeGenOptLevel, LLVMCodeModel, LLVMRelocMode, LLVMTargetMachineRef,
};

use crate::text::{MemoryBuffer, c_string, take_message};
use crate::{Error, Module, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeForm {
    Assembly,
    Object,
}

/// Departures from what the code generator usually does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    /// Leaves independent chains of instructions interleaved, even where that spills registers.
    pub interleaves: bool,
    /// Cuts short the work that grows with the square of a function's number of blocks.
    pub has_many_blocks: bool,
    /// The same for a block's number of memory accesses.
    pub has_long_block: bool,
}

impl Tuning {
    /// Each changed, and at LLVM's default.
    fn options(self) -> impl Iterator<Item = [&'static CStr; 2]> {
        let interleaving = [[c"-misched-regpressure=false", c"-misched-regpressure=true"]];
        let many_blocks = [
            [c"-cgpp-huge-func=200", c"-cgpp-huge-func=10000"],
            [c"-grow-region-complexity-budget=200", c"-grow-region-complexity-budget=10000"],
            [c"-large-interval-size-threshold=20", c"-large-interval-size-threshold=100"],
            [c"-large-interval-freq-threshold=8", c"-large-interval-freq-threshold=256"],
            // These two keep constants alive through the whole function.
            [c"-disable-machine-licm=true", c"-disable-machine-licm=false"],
            [c"-disable-machine-cse=true", c"-disable-machine-cse=false"],
        ];
        let long_block = [[c"-dag-maps-huge-region=64", c"-dag-maps-huge-region=1000"]];
        (interleaving.into_iter().filter(move |_| self.interleaves))
            .chain(many_blocks.into_iter().filter(move |_| self.has_many_blocks))
            .chain(long_block.into_iter().filter(move |_| self.has_long_block))
    }
}

/// Generates optimised, position-independent code for one processor.
pub struct TargetMachine {
    pub(crate) raw: LLVMTargetMachineRef,
}

// SAFETY: a machine belongs to no context or thread. It is not `Sync`, since it fills caches.
unsafe impl Send for TargetMachine {}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        llvm!(target_machine::LLVMDisposeTargetMachine(self.raw));
    }
}

/// Guards the code generator's options, which belong to the process.
static OPTIONS: RwLock<()> = RwLock::new(());

fn set_option(option: &CStr) {
    let arguments = [c"anywarp".as_ptr(), option.as_ptr()];
    llvm!(support::LLVMParseCommandLineOptions(2, arguments.as_ptr(), c"".as_ptr()));
}

fn register_targets() {
    llvm!(target::LLVMInitializeX86TargetInfo());
    llvm!(target::LLVMInitializeX86Target());
    llvm!(target::LLVMInitializeX86TargetMC());
    llvm!(target::LLVMInitializeX86AsmPrinter());
    llvm!(target::LLVMInitializeX86AsmParser());
    llvm!(target::LLVMInitializeAArch64TargetInfo());
    llvm!(target::LLVMInitializeAArch64Target());
    llvm!(target::LLVMInitializeAArch64TargetMC());
    llvm!(target::LLVMInitializeAArch64AsmPrinter());
    llvm!(target::LLVMInitializeAArch64AsmParser());
    llvm!(target::LLVMInitializeNVPTXTargetInfo());
    llvm!(target::LLVMInitializeNVPTXTarget());
    llvm!(target::LLVMInitializeNVPTXTargetMC());
    llvm!(target::LLVMInitializeNVPTXAsmPrinter());
    llvm!(target::LLVMInitializeAMDGPUTargetInfo());
    llvm!(target::LLVMInitializeAMDGPUTarget());
    llvm!(target::LLVMInitializeAMDGPUTargetMC());
    llvm!(target::LLVMInitializeAMDGPUAsmPrinter());
    llvm!(target::LLVMInitializeAMDGPUAsmParser());
}

impl TargetMachine {
    pub fn new(triple: &str, processor: &str, features: &str) -> Result<Self> {
        static INITIALISE: Once = Once::new();
        INITIALISE.call_once(register_targets);
        let [triple, processor, features] = [triple, processor, features].map(c_string);
        let (mut target, mut message) = (null_mut(), null_mut());
        if llvm!(target_machine::LLVMGetTargetFromTriple(
            triple.as_ptr(),
            &mut target,
            &mut message
        )) != 0
        {
            return Err(Error(take_message(message)));
        }
        let raw = llvm!(target_machine::LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            processor.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ));
        if raw.is_null() { Err(Error("no code generator".into())) } else { Ok(Self { raw }) }
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(&self, module: &Module<'_>) {
        module
            .set_triple(&take_message(llvm!(target_machine::LLVMGetTargetMachineTriple(self.raw))));
        let layout = llvm!(target_machine::LLVMCreateTargetDataLayout(self.raw));
        llvm!(target::LLVMSetModuleDataLayout(module.raw, layout));
        llvm!(target::LLVMDisposeTargetData(layout));
    }

    pub fn generate(&self, module: &Module<'_>, form: CodeForm) -> Result<Vec<u8>> {
        let _usual = OPTIONS.read().unwrap_or_else(PoisonError::into_inner);
        self.emit(module, form)
    }

    pub fn generate_tuned(
        &self,
        module: &Module<'_>,
        form: CodeForm,
        tuning: Tuning,
    ) -> Result<Vec<u8>> {
        if tuning == Tuning::default() {
            return self.generate(module, form);
        }
        let _changed = OPTIONS.write().unwrap_or_else(PoisonError::into_inner);
        tuning.options().for_each(|[changed, _]| set_option(changed));
        let code = self.emit(module, form);
        tuning.options().for_each(|[_, usual]| set_option(usual));
        code
    }

    fn emit(&self, module: &Module<'_>, form: CodeForm) -> Result<Vec<u8>> {
        let form = match form {
            CodeForm::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
            CodeForm::Object => LLVMCodeGenFileType::LLVMObjectFile,
        };
        let (mut message, mut code) = (null_mut(), null_mut());
        let failed = llvm!(target_machine::LLVMTargetMachineEmitToMemoryBuffer(
            self.raw,
            module.raw,
            form,
            &mut message,
            &mut code
        ));
        if failed != 0 {
            return Err(Error(take_message(message)));
        }
        let code = MemoryBuffer(code).to_vec();
        module.context.check(false).map(|()| code)
    }
}
