// Handing launches to another process, by the protocol in README.md.
#include "machine.h"

#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <spawn.h>
#include <sstream>
#include <unistd.h>

namespace standin {
namespace {

struct Executor {
  FILE *requests, *answers;
};

Executor spawn(const char *command) {
  int input[2], output[2];
  if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC)) std::abort();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], 0);
  posix_spawn_file_actions_adddup2(&actions, output[1], 1);
  posix_spawn_file_actions_adddup2(&actions, machine().memory_file, 3);
  const char *line[] = {"sh", "-c", command, nullptr};
  if (posix_spawn(nullptr, "/bin/sh", &actions, nullptr, const_cast<char **>(line), environ))
    std::abort();
  posix_spawn_file_actions_destroy(&actions);
  close(input[0]), close(output[1]);
  return {fdopen(input[1], "w"), fdopen(output[0], "r")};
}

std::string request(const Launch &launch, uintptr_t handle) {
  Machine &all = machine();
  const Module &module = all.modules.at(handle);
  const std::string &target = all.gpu(launch.device).target;
  std::ostringstream out;
  auto triple = [&](const char *key, Triple it) {
    out << ",\"" << key << "\":[" << it[0] << ',' << it[1] << ',' << it[2] << ']';
  };
  out << "{\"memory_base\":" << Machine::MemoryBase << ",\"module\":" << handle << ",\"image\":["
      << module.image.start << ',' << module.image.size << "],\"load_address\":"
      << module.load_address << ",\"target\":\"" << target.substr(0, target.find(':'))
      << "\",\"kernel\":\"" << launch.kernel << '"';
  triple("grid", launch.grid), triple("block", launch.block);
  out << ",\"shared_bytes\":" << launch.shared_bytes << ",\"stack_bytes\":" << launch.stack_bytes
      << ",\"arguments\":\"";
  for (size_t at = 0; at < launch.argument_bytes; at++)
    out << "0123456789abcdef"[launch.arguments[at] >> 4]
        << "0123456789abcdef"[launch.arguments[at] & 15];
  out << "\",\"allocations\":[";
  const char *separator = "";
  for (auto &[address, allocation] : all.allocations) {
    if (allocation.device != launch.device) continue;
    out << separator << '[' << address << ',' << allocation.size << ']';
    separator = ",";
  }
  return out.str() + "]}\n";
}

} // namespace

bool execute(const Launch &launch, uintptr_t module) {
  static const char *const command = std::getenv("STANDIN_EXECUTOR");
  if (!command) return true;
  static const Executor executor = spawn(command);
  std::fputs(request(launch, module).c_str(), executor.requests);
  std::fflush(executor.requests);
  std::string answer;
  for (int next; (next = std::fgetc(executor.answers)) != EOF && next != '\n';) answer += char(next);
  if (answer == "ok") return true;
  std::fprintf(stderr, "stand-in driver: `%s` crashed: %s\n", launch.kernel,
               answer.empty() ? "the executor has ended" : answer.c_str());
  return false;
}

} // namespace standin
