// Our headers mark a function with `enable_if(true, "")`. That makes a program's function of the same
// signature an overload of it, and ranks ours higher, which is right for a repeated declaration. A
// definition for the device gets the mark twice, and so ranks higher still.

#include "overrides.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/SourceManager.h>

using namespace clang;

namespace {

void preferToOurs(FunctionDecl &function) {
  ASTContext &ast = function.getASTContext();
  if (!function.isThisDeclarationADefinition() || !function.hasAttr<CUDADeviceAttr>() ||
      function.hasAttr<EnableIfAttr>() || function.isTemplateInstantiation() ||
      isa<CXXMethodDecl>(function))
    return;
  for (const NamedDecl *found : ast.getTranslationUnitDecl()->lookup(function.getDeclName())) {
    const auto *ours = dyn_cast<FunctionDecl>(found);
    if (!ours || !ours->hasAttr<EnableIfAttr>() ||
        !ast.getSourceManager().isInSystemHeader(ours->getLocation()))
      continue;
    auto areAlike = [&](const ParmVarDecl *one, const ParmVarDecl *other) {
      return ast.hasSameUnqualifiedType(one->getType(), other->getType());
    };
    if (llvm::equal(function.parameters(), ours->parameters(), areAlike)) {
      function.addAttr(ours->getAttr<EnableIfAttr>()->clone(ast));
      return function.addAttr(ours->getAttr<EnableIfAttr>()->clone(ast));
    }
  }
}

class Overrider : public ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    llvm::for_each(group, visit);
    return true;
  }

  static void visit(Decl *declaration) {
    if (declaration->getASTContext().getSourceManager().isInSystemHeader(declaration->getLocation()))
      return;
    if (auto *function = dyn_cast<FunctionDecl>(declaration))
      preferToOurs(*function);
    else if (auto *block = dyn_cast<LinkageSpecDecl>(declaration))
      llvm::for_each(block->decls(), visit);
  }
};

} // namespace

std::unique_ptr<ASTConsumer> createOverrider() { return std::make_unique<Overrider>(); }
