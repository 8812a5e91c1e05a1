// What happens to a device program's tokens between the preprocessor and the parser.
#pragma once

#include "shim.h"

#include <clang/Lex/Token.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/JSON.h>

namespace clang {
class CompilerInstance;
class Preprocessor;
} // namespace clang

class TokenFilter {
public:
  // Only with `leniency`: see src/frontend/report.rs.
  std::string spellings;
  llvm::json::Array missingHeaders;

  // `leniency` may be null.
  explicit TokenFilter(const Leniency *leniency) : leniency(leniency) {}

  // Call this once the preprocessor exists.
  void install(clang::CompilerInstance &compiler);

  // The number of the program's token that is at `at`, or else of the last before it in its file.
  std::optional<uint32_t> find(clang::SourceLocation at) const;

private:
  const Leniency *leniency;
  clang::Preprocessor *preprocessor = nullptr;
  std::vector<clang::SourceLocation> places;
  llvm::DenseMap<clang::SourceLocation, uint32_t> numbers;
  size_t nextEdit = 0;
  bool isInAssemblyText = false;

  void acceptSinglePercents(clang::Token &token);
  void record(const clang::Token &token);
  void edit(clang::Token &token, uint32_t number);
};
