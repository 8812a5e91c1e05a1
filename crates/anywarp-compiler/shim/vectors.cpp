#include "vectors.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

using namespace clang;

namespace {

// `lanes[index]`, with the index evaluated once.
Expr *lookUp(ASTContext &ast, ArrayRef<uint32_t> lanes, Expr *index) {
  QualType type = ast.getIntTypeForBitwidth(64, true);
  SourceLocation at = index->getExprLoc();
  auto number = [&](uint64_t value) {
    return IntegerLiteral::Create(ast, llvm::APInt(64, value), type, at);
  };
  auto apply = [&](BinaryOperatorKind kind, Expr *left, Expr *right) {
    return BinaryOperator::Create(ast, left, right, kind, type, VK_PRValue, OK_Ordinary, at, {});
  };
  // A template would drop an implicit cast, and could then find an enum's own operators.
  index = CStyleCastExpr::Create(ast, type, VK_PRValue, CK_IntegralCast, index, nullptr, {},
                                 ast.getTrivialTypeSourceInfo(type, at), at, at);
  uint64_t first = lanes.front(), step = lanes.size() > 1 ? lanes[1] - first : 0;
  auto isInStep = [&](auto lane) { return lane.value() == first + step * lane.index(); };
  if (llvm::all_of(llvm::enumerate(lanes), isInStep))
    return apply(BO_Add, number(first), apply(BO_Mul, index, number(step)));
  // The others are named one by one, so there are at most 16, and each is below 16.
  uint64_t table = 0;
  for (uint32_t lane : llvm::reverse(lanes))
    table = table << 4 | lane;
  return apply(BO_And, apply(BO_Shr, number(table), apply(BO_Mul, index, number(4))), number(15));
}

} // namespace

void resolveSwizzles(ASTContext &ast, ArraySubscriptExpr &subscript) {
  if (subscript.isInstantiationDependent() || subscript.containsErrors())
    return;
  while (auto *swizzle = dyn_cast<ExtVectorElementExpr>(subscript.getLHS()->IgnoreParens())) {
    if (!swizzle->isGLValue() || !swizzle->getType()->isVectorType())
      return;
    SmallVector<uint32_t> lanes;
    swizzle->getEncodedElementAccess(lanes);
    Expr *whole = swizzle->getBase();
    if (swizzle->isArrow())
      whole = UnaryOperator::Create(ast, whole, UO_Deref, whole->getType()->getPointeeType(),
                                    VK_LValue, OK_Ordinary, whole->getExprLoc(), false, {});
    subscript.setLHS(whole);
    subscript.setRHS(lookUp(ast, lanes, subscript.getRHS()));
  }
}

bool compareOperands(ASTContext &ast, BinaryOperator &operation) {
  QualType type = operation.getType();
  if (!operation.isLogicalOp() || operation.isInstantiationDependent() ||
      operation.containsErrors() || !type->isVectorType() || type->isExtVectorBoolType() ||
      !operation.getLHS()->getType()->isVectorType() ||
      !operation.getRHS()->getType()->isVectorType())
    return false;
  auto isTrue = [&](Expr *operand) {
    auto *zero = new (ast) ImplicitValueInitExpr(operand->getType().getUnqualifiedType());
    return BinaryOperator::Create(ast, operand, zero, BO_NE, type, VK_PRValue, OK_Ordinary,
                                  operation.getOperatorLoc(), {});
  };
  operation.setOpcode(operation.getOpcode() == BO_LAnd ? BO_And : BO_Or);
  operation.setLHS(isTrue(operation.getLHS()));
  operation.setRHS(isTrue(operation.getRHS()));
  return true;
}
