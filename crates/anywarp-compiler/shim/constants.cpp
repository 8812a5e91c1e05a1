// Changes to constants and symbols.

#include "shim.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Constant.h>
#include <llvm/IR/GlobalValue.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

void anywarp_expand_constant_users(LLVMValueRef constant) {
  llvm::convertUsersOfConstantsToInstructions({llvm::unwrap<llvm::Constant>(constant)});
}

void anywarp_assume_preemptible(LLVMValueRef symbol) {
  llvm::unwrap<llvm::GlobalValue>(symbol)->setDSOLocal(false);
}

Bytes anywarp_section(LLVMValueRef variable) {
  return lend(llvm::unwrap<llvm::GlobalValue>(variable)->getSection());
}

void anywarp_set_module_flag(LLVMValueRef function, Bytes key, uint32_t value) {
  llvm::Module *module = llvm::unwrap<llvm::GlobalValue>(function)->getParent();
  module->setModuleFlag(llvm::Module::Error, view(key), value);
}
