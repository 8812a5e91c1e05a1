// Constant expressions to instructions.

#include "shim.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/IR/Constant.h>
#include <llvm/IR/ReplaceConstant.h>

void anywarp_expand_constant_users(LLVMValueRef constant) {
  llvm::convertUsersOfConstantsToInstructions({llvm::unwrap<llvm::Constant>(constant)});
}
