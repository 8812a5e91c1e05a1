// Respells the expressions on vectors that clang gets wrong.
#pragma once

namespace clang {
class ASTContext;
class ArraySubscriptExpr;
class BinaryOperator;
} // namespace clang

// clang writes to `v.odd[i]` as if the chosen components were adjacent. This respells it
// as a subscript of the whole vector, and leaves any other alone.
void resolveSwizzles(clang::ASTContext &ast, clang::ArraySubscriptExpr &subscript);

// When clang evaluates `&&` or `||` on constant vectors, a true component is 1 and not -1. This
// respells them with comparisons. Returns whether it was such an operation.
bool compareOperands(clang::ASTContext &ast, clang::BinaryOperator &operation);
