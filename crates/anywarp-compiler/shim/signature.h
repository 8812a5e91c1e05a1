// Kernels, variables and host functions from clang's AST, as the JSON that src/frontend/report.rs reads.
#pragma once

#include <llvm/Support/JSON.h>

namespace clang {
class Decl;
class NamedDecl;
class FunctionDecl;
class PresumedLoc;
class VarDecl;
} // namespace clang

// JSON holds only UTF-8, so other bytes are replaced.
llvm::json::Value describeText(llvm::StringRef text);

llvm::json::Value describeName(const clang::NamedDecl &declaration);
llvm::json::Value describeLocation(const clang::PresumedLoc &location);

// `kernel` must be a function.
llvm::json::Value describeKernel(const clang::Decl &kernel, llvm::StringRef symbol);

llvm::json::Value describeVariable(const clang::VarDecl &variable, llvm::StringRef symbol);

llvm::json::Value describeHostFunction(const clang::FunctionDecl &function, llvm::StringRef symbol);
