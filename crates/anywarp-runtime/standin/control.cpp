// What a test calls. A text lasts until its thread asks for another.
#include "machine.h"

#include <cstring>
#include <utility>

using namespace standin;

namespace {

const char *keep(std::string text) {
  thread_local std::string kept;
  return (kept = std::move(text)).c_str();
}

const char *take(std::string Machine::*text) {
  std::lock_guard guard(machine().lock);
  return keep(std::exchange(machine().*text, ""));
}

} // namespace

extern "C" {

// After `skipped` more calls, one fails with `code`. A negative number cancels that.
void standin_fail(long skipped, int code) {
  std::lock_guard guard(machine().lock);
  machine().until_failure = skipped, machine().failure = code;
}

// The call that `standin_fail` hit, if it has since this was last asked.
const char *standin_failed_call() { return take(&Machine::failed_call); }

// The calls since this was last asked, one a line. The first time starts the log.
const char *standin_calls() {
  std::lock_guard guard(machine().lock);
  machine().is_logging = true;
  return take(&Machine::calls);
}

const char *standin_violations() { return take(&Machine::violations); }

// A line for each thing that has not been given back.
const char *standin_live() {
  Machine &all = machine();
  std::lock_guard guard(all.lock);
  std::string lines;
  auto add = [&](size_t count, const char *line) {
    while (count--) lines += line;
  };
  for (auto &[address, allocation] : all.allocations) add(!allocation.is_modules, "memory\n");
  add(all.modules.size(), "module\n");
  add(all.streams.size() - all.gpus.size(), "stream\n");
  add(all.events.size(), "event\n");
  for (Gpu &gpu : all.gpus) add(gpu.retained, "context\n");
  return keep(lines);
}

// `kernel` plays every launch when its turn comes, and returns false to crash.
void standin_play(bool (*kernel)(void *, const Launch *), void *data) {
  std::lock_guard guard(machine().lock);
  machine().play = [=](const Launch &launch) { return kernel(data, &launch); };
}

// Where the host finds device memory, or null if the bytes are not live.
uint8_t *standin_memory(uint64_t address, uint64_t size) {
  Machine &all = machine();
  std::lock_guard guard(all.lock);
  return all.owner(address, size) ? all.memory + (address - Machine::MemoryBase) : nullptr;
}

// The address of a variable of the module that was loaded last, or 0.
uint64_t standin_global(const char *name) {
  std::lock_guard guard(machine().lock);
  auto &globals = machine().modules.rbegin()->second.globals;
  return globals.count(name) ? globals[name].start : 0;
}

// The variables of that module whose eight bytes are this value, one a line.
const char *standin_globals_holding(uint64_t value) {
  std::lock_guard guard(machine().lock);
  std::string names;
  for (auto &[name, place] : machine().modules.rbegin()->second.globals)
    if (place.size == 8 && !std::memcmp(standin_memory(place.start, 8), &value, 8))
      names += name + "\n";
  return keep(names);
}
}
