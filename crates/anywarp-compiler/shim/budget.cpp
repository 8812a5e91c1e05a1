#include "budget.h"
#include "shim.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

using namespace clang;

namespace {

// An expansion takes about as long as this many tokens.
constexpr uint64_t TokensPerExpansion = 5;

uint64_t mostTokens;
void (*giveUp)(Bytes file, uint32_t line);

class Budget : public PPCallbacks {
public:
  explicit Budget(const SourceManager &sources) : sources(sources) {}

  // A macro may expand to other macros, and in the end to no token at all.
  void MacroExpands(const Token &name, const MacroDefinition &, SourceRange,
                    const MacroArgs *) override {
    spend(name, TokensPerExpansion);
  }

  void spend(const Token &token, uint64_t cost = 1) {
    if ((spent += cost) > allowed && giveUp)
      reconsider(token.getLocation());
  }

private:
  const SourceManager &sources;
  uint64_t spent = 0, allowed = mostTokens;

  // The files' own tokens are free. Each file counts once, and has no more of them than bytes.
  void reconsider(SourceLocation at) {
    SourceManager::MemoryBufferSizes sizes = sources.getMemoryBufferSizes();
    allowed = mostTokens + sizes.malloc_bytes + sizes.mmap_bytes;
    if (spent <= allowed)
      return;
    PresumedLoc place = sources.getPresumedLoc(at);
    giveUp(lend(place.isValid() ? place.getFilename() : ""), place.isValid() ? place.getLine() : 0);
  }
};

} // namespace

void anywarp_limit_preprocessing(uint64_t tokens, void (*handler)(Bytes file, uint32_t line)) {
  mostTokens = tokens;
  giveUp = handler;
}

void watchTokens(Preprocessor &preprocessor, llvm::unique_function<void(const Token &)> watcher) {
  auto owner = std::make_unique<Budget>(preprocessor.getSourceManager());
  Budget *budget = owner.get();
  preprocessor.addPPCallbacks(std::move(owner));
  // This shows the tokens of directives and of macros' arguments too. Only the parser's are counted.
  preprocessor.setPreprocessToken(true);
  preprocessor.setTokenWatcher([&preprocessor, budget, watcher = std::move(watcher),
                                count = preprocessor.getTokenCount()](const Token &token) mutable {
    budget->spend(token);
    if (count == preprocessor.getTokenCount())
      return;
    count = preprocessor.getTokenCount();
    if (watcher)
      watcher(token);
  });
}
