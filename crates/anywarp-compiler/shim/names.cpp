// Runs only the preprocessor, to learn which names a program spells.

#include "names.h"
#include "amd.h"
#include "budget.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>

using namespace clang;

namespace {

// A longer program takes more time to read twice than its unused declarations take to parse.
constexpr unsigned MaxTokens = 200000;

struct Names : llvm::DenseSet<const IdentifierInfo *> {
  bool hasLaunch = false;

  void add(const Token &token) {
    if (token.is(tok::identifier))
      insert(token.getIdentifierInfo());
    hasLaunch |= token.is(tok::lesslessless);
  }
};

// The parser reads expressions in some pragmas, such as `unroll`.
class PragmaReader : public PragmaHandler {
public:
  explicit PragmaReader(Names &names) : names(names) {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer, Token &token) override {
    for (; token.isNot(tok::eod); preprocessor.Lex(token))
      names.add(token);
  }

private:
  Names &names;
};

// A program's macro may be expanded in a part of a header that this pass does not see.
class MacroReader : public PPCallbacks {
public:
  MacroReader(Names &names, const SourceManager &sources) : names(names), sources(sources) {}

  void MacroDefined(const Token &name, const MacroDirective *macro) override {
    if (sources.isInSystemHeader(name.getLocation()))
      return;
    names.add(name);
    for (const Token &token : macro->getMacroInfo()->tokens())
      names.add(token);
  }

private:
  Names &names;
  const SourceManager &sources;
};

class ListNames : public PreprocessorFrontendAction {
public:
  std::optional<std::string> list;

protected:
  bool BeginSourceFileAction(CompilerInstance &compiler) override {
    // For `__has_builtin`.
    acceptAmdBuiltins(compiler);
    return true;
  }

  void ExecuteAction() override {
    Preprocessor &preprocessor = getCompilerInstance().getPreprocessor();
    preprocessor.AddPragmaHandler(new PragmaReader(names));
    preprocessor.AddPragmaHandler("clang", new PragmaReader(names));
    preprocessor.AddPragmaHandler("GCC", new PragmaReader(names));
    preprocessor.addPPCallbacks(
        std::make_unique<MacroReader>(names, preprocessor.getSourceManager()));
    watchTokens(preprocessor, nullptr);
    preprocessor.EnterMainSourceFile();
    Token token;
    unsigned count = 0;
    do {
      preprocessor.Lex(token);
      names.add(token);
    } while (token.isNot(tok::eof) && ++count < MaxTokens);
    if (count == MaxTokens || preprocessor.getDiagnostics().hasErrorOccurred())
      return;
    list = names.hasLaunch ? "<<< " : "";
    for (const IdentifierInfo *name : names)
      list->append(name->getName()).push_back(' ');
  }

private:
  Names names;
};

} // namespace

bool anywarp_clang_list_names(const char *const *arguments, size_t count, Bytes path, Files files,
                              Sink names) {
  auto invocation = std::make_shared<CompilerInvocation>();
  IgnoringDiagConsumer silence;
  DiagnosticOptions defaults;
  DiagnosticsEngine argumentErrors(DiagnosticIDs::create(), defaults, &silence, false);
  if (!CompilerInvocation::CreateFromArgs(*invocation, {arguments, count}, argumentErrors))
    return false;
  auto &inputs = invocation->getFrontendOpts().Inputs;
  inputs = {FrontendInputFile(view(path), inputs.front().getKind())};
  ListNames action;
  CompilerInstance compiler(invocation);
  compiler.setVirtualFileSystem(createFileSystem(files));
  compiler.createDiagnostics(&silence, /*ShouldOwnClient=*/false);
  compiler.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
  compiler.ExecuteAction(action);
  if (action.list)
    names.append(names.buffer, lend(*action.list));
  return action.list.has_value();
}
