// What Rust calls where LLVM's C API has nothing. src/shim.rs declares the same interface.
#pragma once

#include <cstddef>
#include <cstdint>

#include <llvm-c/Types.h>
#include <llvm/ADT/StringRef.h>

extern "C" {

// Borrowed bytes.
struct Bytes {
  const char *start;
  size_t length;
};

// Appends bytes to a Rust buffer.
struct Sink {
  void *buffer;
  void (*append)(void *buffer, Bytes bytes);
};

enum class EntryKind : uint32_t { Absent, Directory, File };

struct Entry {
  EntryKind kind;
  // Equal for two paths exactly when they name the same file.
  uint64_t device, inode;
  // Followed by a NUL byte, and valid until the compilation ends.
  Bytes contents;
};

// The only file system that clang sees.
struct Files {
  void *state;
  Entry (*look_up)(void *state, Bytes path);
};

// Turns tokens of the program into `;`. They are counted after preprocessing, without those of
// system headers. Those from `at` on become the words of `text` instead, which are names and brackets.
struct Edit {
  uint32_t start, end, at;
  Bytes text;
};

// Asks that missing headers be skipped, and the tokens be reported.
struct Leniency {
  // In order, and disjoint.
  const Edit *edits;
  size_t count;
};

// Compiles `path` with `clang -cc1` arguments, and runs no LLVM pass. Writes the JSON object that
// src/frontend/report.rs reads to `report`. Returns a module that the caller owns, or null on error.
// `leniency` may be null.
LLVMModuleRef anywarp_clang_compile(LLVMContextRef context, const char *const *arguments,
                                    size_t count, Bytes path, Files files,
                                    const Leniency *leniency, Sink report);

// Preprocesses `path`, and writes the identifiers that it spells and any `<<<`, each followed by a
// space. Fails on an error, or if the program is long.
bool anywarp_clang_list_names(const char *const *arguments, size_t count, Bytes path, Files files,
                              Sink names);

// From now on, calls `handler` when the preprocessor has handled `tokens` more than its files hold.
// Nothing can stop clang there, so the handler must end the process. src/main.rs declares this.
void anywarp_limit_preprocessing(uint64_t tokens, void (*handler)(Bytes file, uint32_t line));

// Writes the `-cc1` arguments that clang's driver would use for its own `arguments`, each with its
// NUL. The first argument is the path of the clang program, which is not run.
void anywarp_clang_plan(const char *const *arguments, size_t count, Bytes triple, Sink plan);

// Turns the constant expressions and aggregates through which instructions use `constant` into
// instructions.
void anywarp_expand_constant_users(LLVMValueRef constant);

// Removes `dso_local` from a function or variable.
void anywarp_assume_preemptible(LLVMValueRef symbol);

// The section of a variable, which is empty if it names none. Valid while its context lives.
Bytes anywarp_section(LLVMValueRef variable);

// Sets an integer flag of a function's module, in place of any that it has under this key.
void anywarp_set_module_flag(LLVMValueRef function, Bytes key, uint32_t value);

// Writes the features that clang's built-in for an `llvm.amdgcn` intrinsic needs, if the processor
// lacks them.
void anywarp_missing_amd_features(Bytes intrinsic, Bytes processor, Sink features);

struct LinkResult {
  bool succeeded;
  bool can_run_again;
};

// Runs the ELF linker, and writes what it prints to `log`. Not thread-safe.
LinkResult anywarp_lld_link(const char *const *arguments, size_t count, Sink log);
}

inline llvm::StringRef view(Bytes bytes) { return {bytes.start, bytes.length}; }
inline Bytes lend(llvm::StringRef text) { return {text.data(), text.size()}; }
