// Changes to the AST, where clang's reading of it is not ours.
#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class VarDecl;
} // namespace clang

// It must see each declaration before the code generator does.
std::unique_ptr<clang::ASTConsumer> createAmender();

// Whether code may write a CUDA or HIP variable at load or unload, even if it is `const`.
bool isBuiltAtRunTime(const clang::VarDecl &variable);
