#include "assembly.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Lex/Preprocessor.h>

using namespace clang;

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

} // namespace

void acceptSinglePercents(Preprocessor &preprocessor) {
  preprocessor.setTokenWatcher([&preprocessor, inText = false](const Token &token) mutable {
    if (!inText || token.isNot(tok::string_literal)) {
      inText = token.is(tok::kw_asm) ||
               (inText && token.isOneOf(tok::kw_volatile, tok::kw_inline, tok::l_paren));
      return;
    }
    std::string literal = preprocessor.getSpelling(token), escaped = escapeRegisters(literal);
    if (escaped == literal)
      return;
    // The watcher is shown the very token that the parser is about to get.
    auto &changed = const_cast<Token &>(token);
    changed.clearFlag(Token::NeedsCleaning);
    preprocessor.CreateString(escaped, changed, token.getLocation(), token.getLocation());
  });
}
