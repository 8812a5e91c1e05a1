// A bound on the preprocessor's work, which a few lines of macros can make astronomical.
#pragma once

#include <llvm/ADT/FunctionExtras.h>

namespace clang {
class Preprocessor;
class Token;
} // namespace clang

// Applies the limit from `anywarp_limit_preprocessing`, if there is one. It takes the preprocessor's
// one token watcher, so `watcher` is shown the tokens that go to the parser. That may be null.
void watchTokens(clang::Preprocessor &preprocessor,
                 llvm::unique_function<void(const clang::Token &)> watcher);
