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

    /// Like [`Self::generate`], but leaves independent chains of instructions interleaved, even where
    /// that spills registers.
    pub fn generate_interleaved(&self, module: &Module<'_>, form: CodeForm) -> Result<Vec<u8>> {
        let _changed = OPTIONS.write().unwrap_or_else(PoisonError::into_inner);
        set_option(c"-misched-regpressure=false");
        let code = self.emit(module, form);
        set_option(c"-misched-regpressure=true");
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
