// AMD's built-ins and assembly constraints, in source that is compiled for nvptx64.
#pragma once

#include <llvm/ADT/DenseSet.h>

namespace clang {
class CompilerInstance;
class IdentifierInfo;
class Token;
} // namespace clang

// Call this once the target exists, and before the preprocessor does.
void acceptAmdAssembly(clang::CompilerInstance &compiler);

// Call this once the preprocessor exists, and before the AST does.
void acceptAmdBuiltins(clang::CompilerInstance &compiler);

// Must be shown each token before the parser gets it.
struct AmdBuiltinDeclarer {
  clang::CompilerInstance &compiler;
  llvm::DenseSet<clang::IdentifierInfo *> declared = {};

  void notice(const clang::Token &token);
};
