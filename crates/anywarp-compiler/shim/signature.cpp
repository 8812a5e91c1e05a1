// Types are written as serde writes anywarp_core::Type.

#include "signature.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SmallPtrSet.h>

using namespace clang;
namespace json = llvm::json;

namespace {

// Deeper structs are described as raw bytes, which keeps the JSON within its reader's limit.
constexpr unsigned MaxDepth = 20;
// So are structs with more bytes or fields than the largest argument buffer has bytes.
constexpr unsigned MaxFields = 1 << 16;

json::Value tagged(llvm::StringLiteral tag, json::Value value) {
  return json::Object{{tag, std::move(value)}};
}

class TypeDescriber {
public:
  explicit TypeDescriber(const ASTContext &ast) : ast(ast) {}

  json::Value describe(QualType type, unsigned depth = 0) {
    type = type.getAtomicUnqualifiedType();
    if (auto name = scalarName(type))
      return tagged("Scalar", *name);
    if (type->isPointerType() || type->isReferenceType())
      return pointer(type->getPointeeType(), depth == 0);
    if (auto [element, count] = vectorShape(type); count > 0)
      if (auto name = scalarName(element))
        return tagged("Vector",
                      json::Object{{"element", *name}, {"count", count}, {"size", size(type)}});
    if (const auto *array = ast.getAsConstantArrayType(type); array && depth < MaxDepth)
      return tagged("Array", json::Object{{"element", describe(array->getElementType(), depth + 1)},
                                          {"count", array->getZExtSize()}});
    json::Array fields;
    const RecordDecl *record = type->getAsRecordDecl();
    bool described = record && size(type) <= MaxFields && addFields(*record, 0, depth + 1, fields);
    return tagged("Struct", json::Object{{"fields", described ? json::Value(std::move(fields))
                                                              : json::Value(nullptr)},
                                         {"size", size(type)}});
  }

  // As an anywarp_core::ValueType, if it is one.
  std::optional<json::Value> describeValue(QualType type) const {
    if (auto name = scalarName(type))
      return tagged("Scalar", *name);
    if (type->isPointerType() || type->isReferenceType())
      return json::Value("Pointer");
    return std::nullopt;
  }

private:
  const ASTContext &ast;
  unsigned fieldCount = 0;

  int64_t size(QualType type) const { return ast.getTypeSizeInChars(type).getQuantity(); }

  // Our headers mark the structs that stand for a number or a vector with a member type. The result
  // is null for any other type.
  QualType memberType(QualType type, StringRef name) const {
    const RecordDecl *record = type->getAsRecordDecl();
    if (!record || !record->isCompleteDefinition())
      return {};
    auto *member = record->lookup(&ast.Idents.get(name)).find_first<TypedefNameDecl>();
    return member ? member->getUnderlyingType() : QualType();
  }

  std::optional<std::string> scalarName(QualType type) const {
    if (type->isIncompleteType() || type->isBitIntType())
      return std::nullopt;
    if (QualType number = memberType(type, "__anywarp_scalar"); !number.isNull())
      type = number;
    if (const auto *enumeration = type->getAsEnumDecl())
      type = enumeration->getIntegerType();
    if (type->isBooleanType())
      return "Bool";
    if (type->isBFloat16Type())
      return "BF16";
    if (type->isIntegerType())
      return (type->isSignedIntegerType() ? "I" : "U") + std::to_string(8 * size(type));
    if (type->isRealFloatingType() && size(type) <= 8)
      return "F" + std::to_string(8 * size(type));
    return std::nullopt;
  }

  // The element and length of a vector or complex number; the length of anything else is 0.
  std::pair<QualType, unsigned> vectorShape(QualType type) const {
    if (const auto *vector = type->getAs<VectorType>())
      return {vector->getElementType(), vector->getNumElements()};
    if (const auto *complex = type->getAs<ComplexType>())
      return {complex->getElementType(), 2};
    if (QualType element = memberType(type, "__anywarp_vector"); !element.isNull())
      if (scalarName(element))
        return {element, size(type) / size(element)};
    return {type, 0};
  }

  json::Value pointer(QualType pointee, bool isParameter) const {
    bool hasLayout = pointee->isObjectType() && !pointee->isIncompleteType();
    int64_t align = hasLayout ? ast.getTypeAlignInChars(pointee).getQuantity() : 1;
    if (isParameter && pointee.getAddressSpace() == LangAS::opencl_local)
      return tagged("Local", json::Object{{"pointee_align", align}});
    QualType base = ast.getBaseElementType(pointee);
    bool readOnly = base.isConstQualified() || base.getAddressSpace() == LangAS::opencl_constant;
    auto element = scalarName(vectorShape(base.getAtomicUnqualifiedType()).first);
    return tagged("Pointer", json::Object{{"element", std::move(element)},
                                          {"pointee_align", align},
                                          {"read_only", readOnly}});
  }

  // Returns false if the record cannot be described field by field.
  bool addFields(const RecordDecl &record, int64_t start, unsigned depth, json::Array &fields) {
    if (depth > MaxDepth)
      return false;
    const ASTRecordLayout &layout = ast.getASTRecordLayout(&record);
    if (const auto *derived = dyn_cast<CXXRecordDecl>(&record)) {
      if (derived->isDynamicClass())
        return false;
      for (const CXXBaseSpecifier &specifier : derived->bases()) {
        const CXXRecordDecl *base = specifier.getType()->getAsCXXRecordDecl();
        int64_t offset = start + layout.getBaseClassOffset(base).getQuantity();
        if (!base->isEmpty() && !addFields(*base, offset, depth, fields))
          return false;
      }
    }
    for (const FieldDecl *field : record.fields()) {
      if (field->isBitField() || ++fieldCount > MaxFields)
        return false;
      if (field->getType()->isIncompleteArrayType())
        continue;
      int64_t offset = start + layout.getFieldOffset(field->getFieldIndex()) / 8;
      fields.push_back(json::Object{{"name", describeText(field->getName())},
                                    {"offset", offset},
                                    {"ty", describe(field->getType(), depth)}});
      if (record.isUnion())
        break;
    }
    return true;
  }
};

// What an OpenCL handle type is, in the plural; null for ordinary data.
json::Value handleKind(QualType type) {
  if (type->isImageType())
    return "images";
  if (type->isSamplerT())
    return "samplers";
  if (type->isPipeType())
    return "pipes";
  if (type->isQueueT())
    return "device queues";
  return nullptr;
}

PrintingPolicy policyFor(const Decl &declaration) {
  PrintingPolicy policy = declaration.getASTContext().getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  return policy;
}

json::Value describePlace(const Decl &declaration) {
  const SourceManager &sources = declaration.getASTContext().getSourceManager();
  return describeLocation(sources.getPresumedLoc(declaration.getLocation()));
}

// Null unless C code could call the function with scalars and pointers alone.
json::Value describePrototype(const FunctionDecl &function) {
  const auto *method = dyn_cast<CXXMethodDecl>(&function);
  if (function.isVariadic() || (method && method->isInstance()) ||
      function.getType()->castAs<FunctionType>()->getCallConv() != CC_C)
    return nullptr;
  TypeDescriber describer(function.getASTContext());
  json::Array parameters;
  for (const ParmVarDecl *parameter : function.parameters()) {
    auto type = describer.describeValue(parameter->getType());
    // The caller of an old-style definition promotes its arguments.
    if (!type || parameter->isKNRPromoted())
      return nullptr;
    parameters.push_back(std::move(*type));
  }
  auto result = describer.describeValue(function.getReturnType());
  if (!result && !function.getReturnType()->isVoidType())
    return nullptr;
  return json::Object{{"parameters", std::move(parameters)}, {"result", std::move(result)}};
}

// Procedures count too, since a kernel may leave all its work to one. Null if there is assembly,
// which may exit.
json::Value describeReturnLines(const FunctionDecl &kernel) {
  const SourceManager &sources = kernel.getASTContext().getSourceManager();
  json::Array lines;
  llvm::SmallPtrSet<const Stmt *, 16> bodies;
  llvm::SmallVector<const Stmt *> pending{kernel.getBody()};
  while (!pending.empty()) {
    const Stmt *statement = pending.pop_back_val();
    if (!statement || isa<LambdaExpr>(statement))
      continue;
    if (isa<AsmStmt>(statement))
      return nullptr;
    if (isa<ReturnStmt>(statement))
      lines.push_back(sources.getPresumedLineNumber(sources.getFileLoc(statement->getBeginLoc())));
    const auto *call = dyn_cast<CallExpr>(statement);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    if (callee && callee->getReturnType()->isVoidType() && bodies.insert(callee->getBody()).second)
      pending.push_back(callee->getBody());
    llvm::append_range(pending, statement->children());
  }
  return kernel.hasBody() ? json::Value(std::move(lines)) : nullptr;
}

} // namespace

json::Value describeText(llvm::StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

json::Value describeName(const NamedDecl &declaration) {
  std::string name;
  llvm::raw_string_ostream stream(name);
  declaration.getNameForDiagnostic(stream, policyFor(declaration), /*Qualified=*/true);
  return describeText(name);
}

json::Value describeLocation(const PresumedLoc &location) {
  if (location.isInvalid())
    return nullptr;
  return json::Object{{"file", describeText(location.getFilename())},
                      {"line", location.getLine()},
                      {"column", location.getColumn()}};
}

static json::Array describeParameters(const FunctionDecl &function) {
  const ASTContext &ast = function.getASTContext();
  PrintingPolicy policy = policyFor(function);

  json::Array parameters;
  for (const ParmVarDecl *parameter : function.parameters()) {
    QualType type = parameter->getType().getUnqualifiedType();
    // An alignment on a typedef does not move an argument.
    int64_t align = ast.getTypeAlignInChars(type.getCanonicalType()).getQuantity();
    parameters.push_back(json::Object{{"name", describeText(parameter->getName())},
                                      {"type_name", describeText(type.getAsString(policy))},
                                      {"ty", TypeDescriber(ast).describe(type)},
                                      {"offset", 0},
                                      {"align", type->isReferenceType() ? 8 : align},
                                      {"handle_kind", handleKind(type)}});
  }
  return parameters;
}

json::Value describeKernel(const Decl &kernel, llvm::StringRef symbol) {
  const auto &function = cast<FunctionDecl>(kernel);
  return json::Object{{"name", describeName(function)},
                      {"symbol", describeText(symbol)},
                      {"location", describePlace(function)},
                      {"parameters", describeParameters(function)},
                      {"return_lines", describeReturnLines(function)}};
}

json::Value describeVariable(const VarDecl &variable, llvm::StringRef symbol) {
  const ASTContext &ast = variable.getASTContext();
  QualType type = variable.getType();
  const CXXRecordDecl *record = ast.getBaseElementType(type)->getAsCXXRecordDecl();
  bool readOnly = type.isConstant(ast) && !(record && record->hasMutableFields());
  return json::Object{{"name", describeName(variable)},
                      {"symbol", describeText(symbol)},
                      {"type_name", describeText(type.getAsString(policyFor(variable)))},
                      {"ty", TypeDescriber(ast).describe(type, 1)},
                      {"read_only", readOnly}};
}

json::Value describeHostFunction(const FunctionDecl &function, llvm::StringRef symbol) {
  std::string type = function.getType().getAsString(policyFor(function));
  json::Value prototype = describePrototype(function);
  json::Array parameters = prototype.getAsNull() ? json::Array() : describeParameters(function);
  return json::Object{{"name", describeName(function)},
                      {"symbol", describeText(symbol)},
                      {"location", describePlace(function)},
                      {"type_name", describeText(type)},
                      {"parameters", std::move(parameters)},
                      {"prototype", std::move(prototype)}};
}
