#include "objects.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/CodeGen/CodeGenABITypes.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace clang;

namespace {

// Goes by function types, which cover calls through pointers too.
llvm::DenseSet<llvm::Type *> pinnedTypes(ASTContext &ast, CodeGenerator &generator) {
  llvm::SetVector<const CXXRecordDecl *> records;
  for (const Type *type : ast.getTypes())
    if (const auto *function = dyn_cast<FunctionProtoType>(type))
      for (QualType parameter : function->param_types())
        if (const auto *record = parameter->isDependentType() ? nullptr
                                                              : parameter->getAsCXXRecordDecl())
          if (record->isCompleteDefinition() && !record->isInvalidDecl() &&
              !record->canPassInRegisters())
            records.insert(record);
  llvm::DenseSet<llvm::Type *> types;
  for (const CXXRecordDecl *record : records)
    types.insert(CodeGen::convertTypeForMemory(generator.CGM(), ast.getCanonicalTagType(record)));
  return types;
}

} // namespace

void passObjectsInPlace(ASTContext &ast, CodeGenerator &generator) {
  llvm::DenseSet<llvm::Type *> pinned = pinnedTypes(ast, generator);
  if (pinned.empty())
    return;
  auto unmark = [&](auto &holder) {
    if (holder.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      for (unsigned i = 0; i < holder.arg_size(); i++)
        if (pinned.contains(holder.getAttributes().getParamByValType(i)))
          holder.removeParamAttr(i, llvm::Attribute::ByVal);
  };
  for (llvm::Function &function : *generator.GetModule()) {
    unmark(function);
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *call = dyn_cast<llvm::CallBase>(&instruction))
        unmark(*call);
  }
}
