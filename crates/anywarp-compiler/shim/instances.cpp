#include "instances.h"
#include "signature.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>

using namespace clang;
namespace json = llvm::json;

namespace {

class InstanceLister : public ASTConsumer {
public:
  explicit InstanceLister(json::Array &names) : names(names) {}

  void HandleCXXImplicitFunctionInstantiation(FunctionDecl *function) override {
    if (function->hasAttr<CUDAGlobalAttr>())
      names.push_back(describeName(*function));
  }

private:
  json::Array &names;
};

// The function holds `auto &&named = EXPRESSION;`.
const ValueDecl *namedIn(const FunctionDecl &holder) {
  const auto *body = dyn_cast_or_null<CompoundStmt>(holder.getBody());
  const auto *statement = body && body->size() == 1 ? dyn_cast<DeclStmt>(body->body_front()) : nullptr;
  const auto *variable = statement ? dyn_cast<VarDecl>(*statement->decl_begin()) : nullptr;
  for (const Expr *at = variable ? variable->getInit() : nullptr; at;) {
    at = at->IgnoreParenCasts();
    if (const auto *reference = dyn_cast<DeclRefExpr>(at))
      return reference->getDecl();
    const auto *address = dyn_cast<UnaryOperator>(at);
    at = address && address->getOpcode() == UO_AddrOf ? address->getSubExpr() : nullptr;
  }
  return nullptr;
}

} // namespace

std::unique_ptr<ASTConsumer> createInstanceLister(json::Array &names) {
  return std::make_unique<InstanceLister>(names);
}

json::Array resolveNameExpressions(ASTContext &ast, CodeGenerator &generator) {
  for (json::Array symbols;;) {
    IdentifierInfo &name = ast.Idents.get("__anywarp_name_" + std::to_string(symbols.size()));
    const auto *holder = ast.getTranslationUnitDecl()->lookup(&name).find_first<FunctionDecl>();
    if (!holder)
      return symbols;
    const ValueDecl *named = namedIn(*holder);
    if (const auto *function = dyn_cast_or_null<FunctionDecl>(named))
      symbols.push_back(describeText(generator.GetMangledName(GlobalDecl(function))));
    else if (const auto *variable = dyn_cast_or_null<VarDecl>(named))
      symbols.push_back(describeText(generator.GetMangledName(GlobalDecl(variable))));
    else
      symbols.push_back(nullptr);
  }
}
