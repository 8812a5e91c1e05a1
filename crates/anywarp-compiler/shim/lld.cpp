// lld, in process.

#include "shim.h"

#include <lld/Common/Driver.h>
#include <llvm/Plugins/PassPlugin.h>

LLD_HAS_DRIVER(elf)

// lld registers every target that LLVM was built with, for link-time optimisation, which we never ask
// for. These empty definitions keep the code generators that we do not use out of the program.
#define OMIT(Name)                                                                                 \
  extern "C" void LLVMInitialize##Name##TargetInfo() {}                                            \
  extern "C" void LLVMInitialize##Name##Target() {}                                                \
  extern "C" void LLVMInitialize##Name##TargetMC() {}                                              \
  extern "C" void LLVMInitialize##Name##AsmPrinter() {}                                            \
  extern "C" void LLVMInitialize##Name##AsmParser() {}
OMIT(ARM) OMIT(AVR) OMIT(BPF) OMIT(Hexagon) OMIT(Lanai) OMIT(LoongArch) OMIT(M68k) OMIT(Mips)
OMIT(MSP430) OMIT(PowerPC) OMIT(RISCV) OMIT(Sparc) OMIT(SPIRV) OMIT(SystemZ) OMIT(VE)
OMIT(WebAssembly) OMIT(XCore) OMIT(Xtensa)

// Likewise the loop optimiser that Debian's LLVM registers there.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "omitted", "", [](llvm::PassBuilder &) {}};
}

LinkResult anywarp_lld_link(const char *const *arguments, size_t count, Sink log) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  lld::Result result =
      lld::lldMain({arguments, count}, stream, stream, {{lld::Gnu, &lld::elf::link}});
  log.append(log.buffer, lend(text));
  return {result.retCode == 0, result.canRunAgain};
}
