// lld, in process.

#include "shim.h"

#include <lld/Common/Driver.h>

LLD_HAS_DRIVER(elf)

LinkResult anywarp_lld_link(const char *const *arguments, size_t count, Sink log) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  lld::Result result =
      lld::lldMain({arguments, count}, stream, stream, {{lld::Gnu, &lld::elf::link}});
  log.append(log.buffer, lend(text));
  return {result.retCode == 0, result.canRunAgain};
}
