// clang, in process: it reads files through Rust, prints nothing and stops at unoptimised IR.

#include "amd.h"
#include "amend.h"
#include "budget.h"
#include "instances.h"
#include "names.h"
#include "objects.h"
#include "shim.h"
#include "signature.h"
#include "tokens.h"

#include <clang/AST/Decl.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnostic.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace clang;
namespace json = llvm::json;
namespace vfs = llvm::vfs;

namespace {

class OpenFile : public vfs::File {
public:
  OpenFile(vfs::Status description, Bytes contents)
      : description(std::move(description)), contents(contents) {}

  llvm::ErrorOr<vfs::Status> status() override { return description; }

  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool,
                                                               bool) override {
    return llvm::MemoryBuffer::getMemBuffer(view(contents), name.str());
  }

  std::error_code close() override { return {}; }

private:
  vfs::Status description;
  Bytes contents;
};

// Rust resolves relative paths, so this file system has no working directory.
class RustFileSystem : public vfs::FileSystem {
public:
  explicit RustFileSystem(Files files) : files(files) {}

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    Entry entry = files.look_up(files.state, lend(path.str()));
    if (entry.kind == EntryKind::Absent)
      return std::make_error_code(std::errc::no_such_file_or_directory);
    using namespace llvm::sys::fs;
    auto type = entry.kind == EntryKind::File ? file_type::regular_file : file_type::directory_file;
    vfs::Status description(path, UniqueID(entry.device, entry.inode), {}, 0, 0,
                            entry.contents.length, type, all_read);
    return std::make_unique<OpenFile>(std::move(description), entry.contents);
  }

  llvm::ErrorOr<vfs::Status> status(const Twine &path) override {
    auto file = openFileForRead(path);
    return file ? (*file)->status() : file.getError();
  }

  vfs::directory_iterator dir_begin(const Twine &, std::error_code &error) override {
    error = unsupported();
    return {};
  }

  std::error_code setCurrentWorkingDirectory(const Twine &) override { return unsupported(); }

  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return unsupported(); }

private:
  Files files;

  static std::error_code unsupported() { return std::make_error_code(std::errc::not_supported); }
};

// Renders what clang prints around a headline: the include stack, excerpt and macro expansions.
class DetailRenderer : public TextDiagnostic {
public:
  using TextDiagnostic::TextDiagnostic;
  bool skipNextHeadline = false;

protected:
  void emitDiagnosticMessage(FullSourceLoc at, PresumedLoc presumed, DiagnosticsEngine::Level level,
                             StringRef message, ArrayRef<CharSourceRange> ranges,
                             DiagOrStoredDiag origin) override {
    if (!std::exchange(skipNextHeadline, false))
      TextDiagnostic::emitDiagnosticMessage(at, presumed, level, message, ranges, origin);
  }
};

class MessageCollector : public DiagnosticConsumer {
public:
  json::Array messages;

  MessageCollector(DiagnosticOptions &options, const TokenFilter &tokens)
      : options(options), tokens(tokens) {}

  void BeginSourceFile(const LangOptions &current, const Preprocessor *) override {
    language = &current;
  }

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &info) override {
    DiagnosticConsumer::HandleDiagnostic(level, info);
    bool isNote = level == DiagnosticsEngine::Note, isError = level >= DiagnosticsEngine::Error;
    if (!isNote)
      dropping = !isError && getNumWarnings() > MaxWarnings;
    // These advise options that anywarp does not take.
    if (dropping || info.getID() == diag::note_bracket_depth ||
        info.getID() == diag::note_template_recursion_depth)
      return;

    SmallString<128> headline;
    info.FormatDiagnostic(headline);
    std::string detail;
    PresumedLoc location;
    if (language && info.getLocation().isValid()) {
      FullSourceLoc at(info.getLocation(), info.getSourceManager());
      location = at.getFileLoc().getPresumedLoc();
      llvm::raw_string_ostream stream(detail);
      DetailRenderer renderer(stream, *language, options);
      renderer.skipNextHeadline = !isNote;
      renderer.emitDiagnostic(at, level, headline, info.getRanges(), info.getFixItHints());
    }
    // What the preprocessor reports is about no token that the parser sees.
    bool isOfDirective = info.getID() >= diag::DIAG_START_LEX && info.getID() < diag::DIAG_START_PARSE;
    messages.push_back(json::Object{{"level", isNote ? "Note" : isError ? "Error" : "Warning"},
                                    {"location", describeLocation(location)},
                                    {"token", isOfDirective ? std::nullopt
                                                            : tokens.find(info.getLocation())},
                                    {"headline", describeText(headline)},
                                    {"detail", describeText(detail)}});
  }

private:
  static constexpr unsigned MaxWarnings = 100;
  DiagnosticOptions &options;
  const TokenFilter &tokens;
  const LangOptions *language = nullptr;
  // Whether the latest message was left out, and so its notes are too.
  bool dropping = false;
};

class EmitUnit : public ASTFrontendAction {
public:
  std::unique_ptr<llvm::Module> module;
  json::Array kernels, variables, functions, instances, named;

  EmitUnit(llvm::LLVMContext &context, TokenFilter &tokens) : context(context), tokens(tokens) {}

protected:
  bool BeginInvocation(CompilerInstance &compiler) override {
    if (compiler.getTarget().getTriple().isNVPTX())
      acceptAmdAssembly(compiler);
    return true;
  }

  bool BeginSourceFileAction(CompilerInstance &compiler) override {
    if (compiler.getTarget().getTriple().isNVPTX()) {
      acceptAmdBuiltins(compiler);
      tokens.install(compiler);
    } else {
      watchTokens(compiler.getPreprocessor(), nullptr);
    }
    return ASTFrontendAction::BeginSourceFileAction(compiler);
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef path) override {
    auto owner = CreateLLVMCodeGen(compiler, path, context);
    generator = owner.get();
    std::vector<std::unique_ptr<ASTConsumer>> inOrder;
    inOrder.push_back(createAmender());
    if (compiler.getLangOpts().CUDA || compiler.getLangOpts().OpenCL)
      inOrder.push_back(createInstanceLister(instances));
    inOrder.push_back(std::move(owner));
    return std::make_unique<MultiplexConsumer>(std::move(inOrder));
  }

  // Runs while the AST and its consumer are still alive.
  void EndSourceFileAction() override {
    if (!generator || !generator->GetModule() ||
        getCompilerInstance().getDiagnostics().hasErrorOccurred())
      return;
    const LangOptions &language = getCompilerInstance().getLangOpts();
    if (language.CUDA) {
      allowConstruction();
      passObjectsInPlace(getCompilerInstance().getASTContext(), *generator);
      named = resolveNameExpressions(getCompilerInstance().getASTContext(), *generator);
    }
    if (language.CUDA || language.OpenCL)
      describeDeviceCode();
    else
      describeHostCode();
    module = generator->ReleaseModule();
  }

private:
  llvm::LLVMContext &context;
  TokenFilter &tokens;
  CodeGenerator *generator = nullptr;

  // Null unless the user's own source defines `symbol`.
  template <class Kind> const Kind *definitionOf(const llvm::GlobalValue &symbol) {
    if (symbol.isDeclaration())
      return nullptr;
    const auto *source = dyn_cast_or_null<Kind>(generator->GetDeclForMangledName(symbol.getName()));
    const SourceManager &sources = getCompilerInstance().getSourceManager();
    return source && !sources.isInSystemHeader(source->getLocation()) ? source : nullptr;
  }

  // clang marks every `const` device variable `constant`, even one that its constructor writes.
  void allowConstruction() {
    for (llvm::GlobalVariable &variable : generator->GetModule()->globals()) {
      const auto *source =
          dyn_cast_or_null<VarDecl>(generator->GetDeclForMangledName(variable.getName()));
      if (source && !variable.isDeclaration() && isBuiltAtRunTime(*source))
        variable.setConstant(false);
    }
  }

  void describeDeviceCode() {
    for (const llvm::Function &function : *generator->GetModule())
      if (function.hasKernelCallingConv() && !function.isDeclaration())
        if (const Decl *kernel = generator->GetDeclForMangledName(function.getName()))
          kernels.push_back(describeKernel(*kernel, function.getName()));
    for (const llvm::GlobalVariable &variable : generator->GetModule()->globals())
      if (const auto *source = definitionOf<VarDecl>(variable))
        // Only the last declaration is sure to have a complete type.
        if (source = source->getMostRecentDecl();
            !source->isStaticLocal() && !source->getType()->isIncompleteType())
          variables.push_back(describeVariable(*source, variable.getName()));
  }

  void describeHostCode() {
    for (const llvm::Function &function : *generator->GetModule())
      if (function.hasExternalLinkage() || function.hasWeakLinkage())
        if (const auto *source = definitionOf<FunctionDecl>(function))
          functions.push_back(describeHostFunction(*source, function.getName()));
  }
};

} // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> createFileSystem(Files files) {
  return llvm::makeIntrusiveRefCnt<RustFileSystem>(files);
}

LLVMModuleRef anywarp_clang_compile(LLVMContextRef context, const char *const *arguments,
                                    size_t count, Bytes path, Files files,
                                    const Leniency *leniency, Sink report) {
  auto invocation = std::make_shared<CompilerInvocation>();
  TokenFilter tokens(leniency);
  MessageCollector collector(invocation->getDiagnosticOpts(), tokens);
  DiagnosticOptions defaults;
  DiagnosticsEngine argumentErrors(DiagnosticIDs::create(), defaults, &collector, false);
  EmitUnit action(*llvm::unwrap(context), tokens);

  if (CompilerInvocation::CreateFromArgs(*invocation, {arguments, count}, argumentErrors)) {
    // The path is no argument, so that it cannot be taken for an option.
    auto &inputs = invocation->getFrontendOpts().Inputs;
    inputs = {FrontendInputFile(view(path), inputs.front().getKind())};
    CompilerInstance compiler(invocation);
    compiler.setVirtualFileSystem(createFileSystem(files));
    compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
    compiler.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
    if (!compiler.ExecuteAction(action))
      action.module.reset();
  }

  std::string text;
  llvm::raw_string_ostream(text) << json::Value(
      json::Object{{"messages", std::move(collector.messages)},
                   {"kernels", std::move(action.kernels)},
                   {"variables", std::move(action.variables)},
                   {"functions", std::move(action.functions)},
                   {"named", std::move(action.named)},
                   {"instances", std::move(action.instances)},
                   {"tokens", describeText(tokens.spellings)},
                   {"missing_headers", std::move(tokens.missingHeaders)}});
  report.append(report.buffer, lend(text));
  return llvm::wrap(action.module.release());
}
