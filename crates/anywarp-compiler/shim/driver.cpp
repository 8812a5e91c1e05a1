// clang's driver, which knows where each system keeps its headers.

#include "shim.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace clang;

void anywarp_clang_plan(const char *const *arguments, size_t count, Bytes triple, Sink plan) {
  DiagnosticOptions options;
  IgnoringDiagConsumer ignore;
  DiagnosticsEngine diagnostics(DiagnosticIDs::create(), options, &ignore, false);
  driver::Driver driver(arguments[0], view(triple), diagnostics);
  driver.setCheckInputsExist(false);
  std::unique_ptr<driver::Compilation> compilation(driver.BuildCompilation({arguments, count}));
  if (!compilation)
    return;
  for (const driver::Command &command : compilation->getJobs())
    for (llvm::StringRef argument : command.getArguments())
      plan.append(plan.buffer, {argument.data(), argument.size() + 1});
}
