// Subscripts of a choice of a vector's components, as in `v.odd[i]`.
#pragma once

namespace clang {
class ASTContext;
class ArraySubscriptExpr;
} // namespace clang

// clang writes through such a subscript as if the chosen components were adjacent. This respells it
// as a subscript of the whole vector, and leaves any other alone.
void resolveSwizzles(clang::ASTContext &ast, clang::ArraySubscriptExpr &subscript);
