#include "tokens.h"
#include "amd.h"
#include "budget.h"
#include "signature.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

using namespace clang;
namespace json = llvm::json;

namespace {

// A letter followed by a digit or `[` is an operand with a modifier.
std::string escapeRegisters(StringRef literal) {
  std::string escaped;
  for (size_t at = 0; at < literal.size(); at++) {
    StringRef rest = literal.substr(at);
    escaped += rest[0];
    if (rest.starts_with("%%"))
      escaped += literal[++at];
    else if (rest.size() > 2 && rest[0] == '%' && isLetter(rest[1]) && !isDigit(rest[2]) &&
             rest[2] != '[')
      escaped += '%';
  }
  return escaped;
}

class HeaderSkipper : public PPCallbacks {
public:
  HeaderSkipper(Preprocessor &preprocessor, json::Array &missing)
      : preprocessor(preprocessor), missing(missing) {}

  bool FileNotFound(StringRef name) override {
    // The lexer has just passed the end of the directive's line.
    auto *lexer = static_cast<Lexer *>(preprocessor.getCurrentFileLexer());
    SourceLocation at = lexer->getSourceLocation().getLocWithOffset(-1);
    PresumedLoc place = preprocessor.getSourceManager().getPresumedLoc(at);
    missing.push_back(
        json::Object{{"name", describeText(name)}, {"location", describeLocation(place)}});
    return true;
  }

private:
  Preprocessor &preprocessor;
  json::Array &missing;
};

} // namespace

void TokenFilter::install(CompilerInstance &compiler) {
  preprocessor = &compiler.getPreprocessor();
  if (leniency)
    preprocessor->addPPCallbacks(std::make_unique<HeaderSkipper>(*preprocessor, missingHeaders));
  watchTokens(*preprocessor, [this, amd = AmdBuiltinDeclarer{compiler}](const Token &shown) mutable {
    // The watcher is shown the very token that the parser is about to get.
    auto &token = const_cast<Token &>(shown);
    if (leniency && token.isNot(tok::eof) &&
        !preprocessor->getSourceManager().isInSystemHeader(token.getLocation())) {
      record(token);
      edit(token, places.size() - 1);
    }
    amd.notice(token);
    acceptSinglePercents(token);
  });
}

std::optional<uint32_t> TokenFilter::find(SourceLocation at) const {
  if (places.empty() || at.isInvalid())
    return std::nullopt;
  if (auto found = numbers.find(at); found != numbers.end())
    return found->second;
  const SourceManager &sources = preprocessor->getSourceManager();
  auto [file, offset] = sources.getDecomposedExpansionLoc(at);
  for (uint32_t number = places.size(); number-- > 0;)
    if (auto place = sources.getDecomposedExpansionLoc(places[number]);
        place.first == file && place.second <= offset)
      return number;
  return std::nullopt;
}

// Inline PTX may write `%laneid` for `%%laneid`, as under nvcc. The importer undoes the doubling in
// a statement without operands, where clang keeps the text as it is.
void TokenFilter::acceptSinglePercents(Token &token) {
  if (!isInAssemblyText || token.isNot(tok::string_literal)) {
    isInAssemblyText =
        token.is(tok::kw_asm) ||
        (isInAssemblyText && token.isOneOf(tok::kw_volatile, tok::kw_inline, tok::l_paren));
    return;
  }
  std::string literal = preprocessor->getSpelling(token), escaped = escapeRegisters(literal);
  if (escaped == literal)
    return;
  token.clearFlag(Token::NeedsCleaning);
  preprocessor->CreateString(escaped, token, token.getLocation(), token.getLocation());
}

void TokenFilter::record(const Token &token) {
  numbers.try_emplace(token.getLocation(), places.size());
  places.push_back(token.getLocation());
  if (token.isAnnotation())
    spellings += "#";
  else if (const char *punctuator = tok::getPunctuatorSpelling(token.getKind()))
    spellings += punctuator;
  else if (const IdentifierInfo *name = token.getIdentifierInfo())
    spellings += name->getName();
  else if (token.is(tok::numeric_constant))
    spellings += preprocessor->getSpelling(token);
  else
    spellings += '"';
  spellings += ' ';
}

void TokenFilter::edit(Token &token, uint32_t number) {
  while (nextEdit < leniency->count && leniency->edits[nextEdit].end <= number)
    nextEdit++;
  if (nextEdit == leniency->count || number < leniency->edits[nextEdit].start)
    return;
  const Edit &current = leniency->edits[nextEdit];
  SourceLocation at = token.getLocation();
  token.startToken();
  token.setLocation(at);
  token.setLength(1);
  SmallVector<StringRef> words;
  llvm::SplitString(view(current.text), words);
  StringRef word = number - current.at < words.size() ? words[number - current.at] : ";";
  if (isAsciiIdentifierStart(word[0])) {
    token.setIdentifierInfo(preprocessor->getIdentifierInfo(word));
    return token.setKind(token.getIdentifierInfo()->getTokenID());
  }
  const tok::TokenKind kinds[] = {tok::l_paren, tok::r_paren, tok::l_brace, tok::r_brace, tok::semi};
  token.setKind(kinds[StringRef("(){};").find(word[0])]);
}
