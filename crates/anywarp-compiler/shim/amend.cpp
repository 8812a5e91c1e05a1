#include "amend.h"
#include "vectors.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/Support/SaveAndRestore.h>

using namespace clang;

bool isBuiltAtRunTime(const VarDecl &variable) {
  const VarDecl *definition = variable.getDefinition();
  return definition && ((definition->hasInit() && !definition->hasConstantInitialization()) ||
                        definition->needsDestruction(variable.getASTContext()));
}

namespace {

// clang puts a `const` host variable on the device too, and `-fgpu-allow-device-init` extends that
// to those whose constructors are the host's business.
void keepOnHost(VarDecl &variable) {
  const auto *placement = variable.getAttr<CUDAConstantAttr>();
  if (!placement || !placement->isImplicit() || variable.hasAttr<CUDADeviceAttr>() ||
      variable.isTemplated() || variable.isInvalidDecl() || variable.getType()->isDependentType())
    return;
  ASTContext &ast = variable.getASTContext();
  const Expr *value = variable.getInit();
  if (!value || value->isValueDependent() || !isBuiltAtRunTime(variable))
    return;
  if (variable.needsDestruction(ast) ||
      !value->isConstantInitializer(ast, variable.getType()->isReferenceType()))
    for (VarDecl *declaration : variable.redecls())
      declaration->dropAttr<CUDAConstantAttr>();
}

// clang evaluates calls of constexpr functions where it can, and clamps an over-wide count as it
// does. But it gives up at a division by zero, which at run time sets all bits. So this turns the
// count into `count / (count < width)`, which has the same result and costs nothing once optimised.
void guardCount(ASTContext &ast, BinaryOperator &shift, unsigned width) {
  Expr *count = shift.getRHS();
  QualType type = count->getType().getUnqualifiedType();
  const auto *guard = dyn_cast<BinaryConditionalOperator>(count);
  if (!type->isBuiltinType() || !type->isIntegerType() || !count->isPRValue() ||
      (guard && guard->getQuestionLoc().isInvalid()))
    return;
  SourceLocation at = shift.getOperatorLoc();
  auto number = [&](uint64_t value, QualType as) {
    return IntegerLiteral::Create(ast, llvm::APInt(ast.getIntWidth(as), value), as, at);
  };
  auto convert = [&](Expr *value, QualType to) {
    return ImplicitCastExpr::Create(ast, to, CK_IntegralCast, value, nullptr, VK_PRValue, {});
  };
  auto apply = [&](BinaryOperatorKind kind, Expr *left, Expr *right, QualType result) {
    return BinaryOperator::Create(ast, left, right, kind, result, VK_PRValue, OK_Ordinary, at, {});
  };
  auto *once = new (ast) OpaqueValueExpr(at, type, VK_PRValue, OK_Ordinary, count);
  QualType wide = ast.UnsignedLongLongTy;
  Expr *fits = apply(BO_LT, convert(once, wide), number(width, wide), ast.BoolTy);
  // The conditional is there to evaluate the count once. A template may rebuild it as `count ?: 0`.
  shift.setRHS(new (ast) BinaryConditionalOperator(
      count, once, new (ast) CXXBoolLiteralExpr(true, ast.BoolTy, at),
      apply(BO_Div, once, convert(fits, type), type), number(0, type), SourceLocation(), at, type,
      VK_PRValue, OK_Ordinary));
}

// LLVM folds `7 / 0` and `1 << 32` to poison as clang emits them, and with them the expression
// around. This respells such an operation so that it has the result of docs/portable-ir.md.
void defineOperation(ASTContext &ast, BinaryOperator &operation, bool mayBeEvaluated) {
  BinaryOperatorKind kind = operation.getOpcode();
  const auto *assignment = dyn_cast<CompoundAssignOperator>(&operation);
  if (operation.isShiftAssignOp() && assignment)
    kind = BinaryOperator::getOpForCompoundAssignment(kind);
  // OpenCL C masks the count.
  bool shifts = BinaryOperator::isShiftOp(kind) && !ast.getLangOpts().OpenCL;
  if ((!shifts && kind != BO_Div && kind != BO_Rem) || operation.isInstantiationDependent() ||
      operation.containsErrors() || !operation.getType()->hasIntegerRepresentation())
    return;
  Expr *right = operation.getRHS();
  QualType type = assignment ? assignment->getComputationResultType() : operation.getType();
  const auto *vector = type->getAs<VectorType>();
  unsigned width = ast.getIntWidth(vector ? vector->getElementType() : type);
  Expr::EvalResult known;
  if (!right->EvaluateAsRValue(known, ast)) {
    if (shifts && mayBeEvaluated && !vector)
      guardCount(ast, operation, width);
    return;
  }

  bool isSigned = type->hasSignedIntegerRepresentation();
  auto isSpecial = [&](const APValue &value) {
    return value.isInt() && (shifts ? value.getInt().isNegative() || value.getInt().uge(width)
                                    : value.getInt().isZero() ||
                                          (isSigned && value.getInt().isAllOnes()));
  };
  SourceLocation at = operation.getOperatorLoc();

  if (vector) {
    bool any = isSpecial(known.Val);
    for (unsigned i = 0; known.Val.isVector() && i < known.Val.getVectorLength(); i++)
      any |= isSpecial(known.Val.getVectorElt(i));
    // Lanes may differ, so the operand goes through memory, where nothing folds it yet.
    if (any && !isa<CompoundLiteralExpr>(right->IgnoreImpCasts())) {
      QualType held = right->getType();
      auto *copy = new (ast)
          CompoundLiteralExpr(at, ast.getTrivialTypeSourceInfo(held), held, VK_LValue, right, false);
      operation.setRHS(ImplicitCastExpr::Create(ast, held, CK_LValueToRValue, copy, nullptr,
                                                VK_PRValue, FPOptionsOverride()));
    }
    return;
  }
  if (!isSpecial(known.Val))
    return;

  auto respell = [&](BinaryOperatorKind with, const llvm::APInt &number) {
    Expr *operand = IntegerLiteral::Create(ast, number, type, at);
    if (right->HasSideEffects(ast))
      operand = BinaryOperator::Create(ast, right, operand, BO_Comma, type, VK_PRValue, OK_Ordinary,
                                       at, FPOptionsOverride());
    operation.setOpcode(!assignment ? with : with == BO_Shr ? BO_ShrAssign : BO_AndAssign);
    operation.setRHS(operand);
  };
  llvm::APInt zero(width, 0);
  if (kind == BO_Shr && isSigned)
    respell(BO_Shr, llvm::APInt(width, width - 1));
  else if (shifts)
    respell(BO_And, zero);
  else if (known.Val.getInt().isZero())
    respell(BO_Or, kind == BO_Div ? ~zero : zero);
  else if (kind == BO_Rem)
    respell(BO_And, zero);
  else if (Expr::EvalResult left; operation.getLHS()->EvaluateAsRValue(left, ast) &&
                                  left.Val.isInt() && left.Val.getInt().isMinSignedValue())
    respell(BO_Or, zero);
}

// clang remembers what it made of an initialiser that is no constant expression, and may have done
// so before the arithmetic in it was defined. `isAnyWrong` extends the doubt to constant expressions.
void forgetGuess(VarDecl &variable, bool isAnyWrong) {
  EvaluatedStmt *cache = variable.getEvaluatedStmt();
  if (cache && cache->WasEvaluated && (isAnyWrong || !cache->HasConstantInitialization)) {
    cache->WasEvaluated = false;
    cache->Evaluated = APValue();
  }
}

class Amender : public ASTConsumer, DynamicRecursiveASTVisitor {
public:
  Amender() { ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true; }

  void Initialize(ASTContext &context) override { ast = &context; }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      TraverseDecl(declaration);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl *variable) override { TraverseDecl(variable); }

  // For whatever else was instantiated without notice.
  void HandleTranslationUnit(ASTContext &context) override {
    TraverseDecl(context.getTranslationUnitDecl());
  }

private:
  ASTContext *ast = nullptr;
  llvm::DenseSet<const Decl *> seen;
  // Whether clang may run the code at hand itself, with operands that are not yet known.
  bool mayBeEvaluated = false;
  // Whether a constant expression so far may have had another value before it was amended.
  bool hasWrongConstants = false;

  bool TraverseDecl(Decl *declaration) override {
    if (!declaration || ast->getDiagnostics().hasErrorOccurred() ||
        ast->getSourceManager().isInSystemHeader(declaration->getLocation()))
      return true;
    const auto *function = dyn_cast<FunctionDecl>(declaration);
    llvm::SaveAndRestore scope(mayBeEvaluated, function ? function->isConstexpr()
                                                        : mayBeEvaluated ||
                                                              isa<FieldDecl>(declaration));
    DynamicRecursiveASTVisitor::TraverseDecl(declaration);
    if (auto *variable = dyn_cast<VarDecl>(declaration)) {
      forgetGuess(*variable, hasWrongConstants);
      keepOnHost(*variable);
    }
    return true;
  }

  // An implicit constructor and its member initialisers are instantiated without notice, and clang
  // may evaluate them while it emits the caller.
  bool VisitCXXConstructExpr(CXXConstructExpr *call) override {
    CXXConstructorDecl *constructor = call->getConstructor();
    if (constructor->isDefaulted() && constructor->hasBody() && seen.insert(constructor).second)
      for (CXXCtorInitializer *initialiser : constructor->inits())
        TraverseStmt(initialiser->getInit());
    return true;
  }

  bool VisitCXXDefaultInitExpr(CXXDefaultInitExpr *use) override {
    llvm::SaveAndRestore scope(mayBeEvaluated, true);
    return TraverseStmt(use->getExpr());
  }

  // Operands come first, since they may need defining before they can be evaluated.
  bool dataTraverseStmtPost(Stmt *statement) override {
    bool isDevice = ast->getLangOpts().CUDA || ast->getLangOpts().OpenCL;
    if (auto *operation = dyn_cast<BinaryOperator>(statement)) {
      hasWrongConstants |= compareOperands(*ast, *operation);
      if (isDevice)
        defineOperation(*ast, *operation, mayBeEvaluated);
    } else if (auto *subscript = dyn_cast<ArraySubscriptExpr>(statement)) {
      resolveSwizzles(*ast, *subscript);
    }
    return true;
  }
};

} // namespace

std::unique_ptr<ASTConsumer> createAmender() { return std::make_unique<Amender>(); }
