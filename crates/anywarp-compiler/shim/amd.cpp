#include "amd.h"
#include "shim.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/DiagnosticOptions.h>
#include <clang/Basic/TargetBuiltins.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Basic/TargetOptions.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Intrinsics.h>

using namespace clang;

namespace {

// import/amdgpu.rs turns a call of this prefix and an intrinsic's name into a call of the intrinsic.
constexpr StringRef StandInPrefix = "amdgcn builtin: ";

// clang's description of AMDGPU, with the options that it refers to.
struct Amd {
  TargetOptions options;
  IntrusiveRefCntPtr<TargetInfo> target;
  Builtin::Context builtins;

  explicit Amd(StringRef processor) {
    DiagnosticOptions defaults;
    IgnoringDiagConsumer ignore;
    DiagnosticsEngine errors(DiagnosticIDs::create(), defaults, &ignore, false);
    options.Triple = "amdgcn-amd-amdhsa";
    options.CPU = processor;
    target = TargetInfo::CreateTargetInfo(errors, options);
    if (target)
      builtins.InitializeTarget(*target, nullptr);
  }

  static auto ids() { return llvm::seq<unsigned>(Builtin::FirstTSBuiltin, AMDGPU::LastTSBuiltin); }

  // Empty for a built-in that clang emits with code of its own.
  StringRef intrinsicOf(unsigned id) const {
    auto intrinsic = llvm::Intrinsic::getIntrinsicForClangBuiltin("amdgcn", builtins.getName(id));
    return intrinsic ? llvm::Intrinsic::getBaseName(intrinsic) : "";
  }
};

// One for each thread, because a target's reference count is not atomic.
const Amd &anyAmd() {
  thread_local const Amd amd("gfx942");
  return amd;
}

// NVPTX, except that assembly may also name AMD's constraints and registers. clang keeps the class
// of a target to itself, so this copies its data and forwards what it overrides.
class BothAssemblies : public TargetInfo {
public:
  explicit BothAssemblies(TargetInfo &nvptx) : TargetInfo(nvptx), nvptx(&nvptx) {}

  bool validateAsmConstraint(const char *&name, ConstraintInfo &info) const override {
    return nvptx->validateAsmConstraint(name, info) || amd.validateAsmConstraint(name, info);
  }
  std::string convertConstraint(const char *&constraint) const override {
    return amd.convertConstraint(constraint);
  }
  bool isValidGCCRegisterName(StringRef name) const override {
    return nvptx->isValidGCCRegisterName(name) || amd.isValidGCCRegisterName(name);
  }
  ArrayRef<const char *> getGCCRegNames() const override { return {}; }
  ArrayRef<GCCRegAlias> getGCCRegAliases() const override { return {}; }

  void getTargetDefines(const LangOptions &language, MacroBuilder &macros) const override {
    nvptx->getTargetDefines(language, macros);
  }
  SmallVector<Builtin::InfosShard> getTargetBuiltins() const override {
    return nvptx->getTargetBuiltins();
  }
  bool initFeatureMap(llvm::StringMap<bool> &features, DiagnosticsEngine &errors, StringRef cpu,
                      const std::vector<std::string> &given) const override {
    return nvptx->initFeatureMap(features, errors, cpu, given);
  }
  CallingConvCheckResult checkCallingConvention(CallingConv convention) const override {
    return nvptx->checkCallingConvention(convention);
  }
  bool isAddressSpaceSupersetOf(LangAS outer, LangAS inner) const override {
    return nvptx->isAddressSpaceSupersetOf(outer, inner);
  }
  std::optional<unsigned> getDWARFAddressSpace(unsigned space) const override {
    return nvptx->getDWARFAddressSpace(space);
  }
  BuiltinVaListKind getBuiltinVaListKind() const override { return nvptx->getBuiltinVaListKind(); }
  std::string_view getClobbers() const override { return nvptx->getClobbers(); }
  bool hasFeature(StringRef feature) const override { return nvptx->hasFeature(feature); }
  bool isValidCPUName(StringRef name) const override { return nvptx->isValidCPUName(name); }
  bool hasBitIntType() const override { return nvptx->hasBitIntType(); }
  bool hasBFloat16Type() const override { return nvptx->hasBFloat16Type(); }
  bool isCLZForZeroUndef() const override { return nvptx->isCLZForZeroUndef(); }
  bool useFP16ConversionIntrinsics() const override { return nvptx->useFP16ConversionIntrinsics(); }

private:
  IntrusiveRefCntPtr<TargetInfo> nvptx;
  const TargetInfo &amd = *anyAmd().target;
};

// clang takes the built-ins of a second target for the host's, and emits those that are plain
// intrinsics only for the first. So each is declared and corrected when its name is first read.
void declareBuiltin(CompilerInstance &compiler, IdentifierInfo &name, SourceLocation at) {
  Sema &sema = compiler.getSema();
  ASTContext &ast = sema.getASTContext();
  unsigned id = name.getBuiltinID(), ownId = ast.BuiltinInfo.getAuxBuiltinID(id);
  auto *function =
      dyn_cast_or_null<FunctionDecl>(sema.LazilyCreateBuiltin(&name, id, sema.TUScope, false, at));
  if (!function)
    return;
  if (ast.getLangOpts().CUDA)
    function->addAttr(CUDADeviceAttr::CreateImplicit(ast));
  if (StringRef intrinsic = anyAmd().intrinsicOf(ownId); !intrinsic.empty()) {
    function->dropAttr<BuiltinAttr>();
    function->addAttr(AsmLabelAttr::CreateImplicit(ast, (StandInPrefix + intrinsic).str()));
    return;
  }
  // The back end checks the features, once it knows the processor.
  SmallVector<StringRef> features;
  llvm::SplitString(ast.BuiltinInfo.getRequiredFeatures(id), features, ",|()");
  for (StringRef feature : features)
    compiler.getTargetOpts().FeatureMap[feature] = true;
}

} // namespace

void acceptAmdAssembly(CompilerInstance &compiler) {
  compiler.setTarget(new BothAssemblies(compiler.getTarget()));
}

void acceptAmdBuiltins(CompilerInstance &compiler) {
  Preprocessor &preprocessor = compiler.getPreprocessor();
  // The preprocessor was made without it, so that AMDGPU's macros stay undefined.
  compiler.setAuxTarget(anyAmd().target.get());
  preprocessor.getBuiltinInfo() = Builtin::Context();
  preprocessor.getBuiltinInfo().InitializeTarget(compiler.getTarget(), compiler.getAuxTarget());
}

void AmdBuiltinDeclarer::notice(const Token &token) {
  IdentifierInfo *name = token.is(tok::identifier) ? token.getIdentifierInfo() : nullptr;
  if (name && compiler.getPreprocessor().getBuiltinInfo().isAuxBuiltinID(name->getBuiltinID()) &&
      declared.insert(name).second)
    declareBuiltin(compiler, *name, token.getLocation());
}

void anywarp_missing_amd_features(Bytes intrinsic, Bytes processor, Sink features) {
  Amd amd(view(processor));
  if (!amd.target)
    return;
  std::string stem = ("__builtin_" + view(intrinsic).drop_front(strlen("llvm."))).str();
  llvm::replace(stem, '.', '_');
  // An overloaded intrinsic may have a built-in for each type, whose names start like its own.
  SmallVector<StringRef> exact, alike;
  for (unsigned id : Amd::ids()) {
    std::string name = amd.builtins.getName(id);
    StringRef own = amd.intrinsicOf(id), needed = amd.builtins.getRequiredFeatures(id);
    if (own.empty() ? name == stem : own == view(intrinsic))
      exact.push_back(needed);
    else if (own.empty() && StringRef(name).starts_with(stem))
      alike.push_back(needed);
  }
  auto isMet = [&](StringRef needed) {
    return Builtin::evaluateRequiredTargetFeatures(needed, amd.options.FeatureMap);
  };
  if (const auto &choices = exact.empty() ? alike : exact;
      !choices.empty() && llvm::none_of(choices, isMet))
    features.append(features.buffer, lend(choices.front()));
}
