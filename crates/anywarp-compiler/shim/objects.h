// How device code passes a C++ object that its own functions must copy, move or destroy.
#pragma once

namespace clang {
class ASTContext;
class CodeGenerator;
} // namespace clang

// For NVPTX, clang marks every object that is passed by value `byval`. The callee then changes a copy
// of its bytes, and the caller destroys the original. This passes such an object's address, as the
// C++ ABI does. A kernel's parameters stay as they are, since a launch copies bytes.
void passObjectsInPlace(clang::ASTContext &ast, clang::CodeGenerator &generator);
