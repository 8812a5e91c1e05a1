// AMD's built-ins and assembly constraints, in source that is compiled for nvptx64.
#pragma once

namespace clang {
class CompilerInstance;
} // namespace clang

// Call this once the target exists, and before the preprocessor does.
void acceptAmdAssembly(clang::CompilerInstance &compiler);

// Call this once the preprocessor exists, and before the AST does.
void acceptAmdBuiltins(clang::CompilerInstance &compiler);
