// Kernel signatures from clang's AST, as the JSON that src/frontend/report.rs reads.
#pragma once

#include <llvm/Support/JSON.h>

namespace clang {
class Decl;
class PresumedLoc;
} // namespace clang

// JSON holds only UTF-8, so other bytes are replaced.
llvm::json::Value describeText(llvm::StringRef text);

llvm::json::Value describeLocation(const clang::PresumedLoc &location);

// `kernel` must be a function.
llvm::json::Value describeKernel(const clang::Decl &kernel, llvm::StringRef symbol);
