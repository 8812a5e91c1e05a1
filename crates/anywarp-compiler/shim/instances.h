// Kernels and variables that are named by C++ expressions.
#pragma once

#include <llvm/Support/JSON.h>

namespace clang {
class ASTConsumer;
class ASTContext;
class CodeGenerator;
} // namespace clang

// Lists, as source would spell them, the instances of kernel templates that the program uses.
std::unique_ptr<clang::ASTConsumer> createInstanceLister(llvm::json::Array &names);

// For each function `__anywarp_name_N`, from 0 on, the symbol of the function or variable that its
// one statement names, or null.
llvm::json::Array resolveNameExpressions(clang::ASTContext &ast, clang::CodeGenerator &generator);
