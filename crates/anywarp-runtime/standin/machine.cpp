#include "machine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace standin {

// A real queue is finite too.
constexpr size_t MostQueued = 1024;
// About what an empty kernel takes. An event takes one.
constexpr uint64_t LaunchMicroseconds = 3;
// Each GPU's default stream is kept under this plus its ordinal.
constexpr uintptr_t DefaultStreams = 0x100;

Machine &machine() {
  static Machine *const only = new Machine;
  return *only;
}

static void note_violation(const char *broken) {
  std::string line = std::string(machine().running) + ": " + broken + "\n";
  machine().violations += line;
  std::fprintf(stderr, "stand-in driver: violation in %s", line.c_str());
}

void require(bool rule, int code, const char *broken) {
  if (rule) return;
  note_violation(broken);
  throw Refusal{code};
}

int version_from(const char *variable, int otherwise) {
  const char *text = std::getenv(variable);
  return text ? std::atoi(text) : otherwise;
}

int Machine::call(const char *name, int flags, int current, const std::function<void()> &body) {
  std::lock_guard guard(lock);
  running = name, device = current;
  if (is_logging) calls += std::string(name) + "\n";
  bool is_injected = until_failure >= 0 && until_failure-- == 0;
  if (is_injected) failed_call = name;
  if (is_injected && !(flags & Completes)) return failure;
  try {
    require(!has_ended, Deinitialized, "the driver has shut down");
    require(!process || process == getpid(), NotInitialized, "the process has forked");
    require(process || !(flags & Started), NotInitialized, "the driver is not initialised");
    if ((flags & InContext) == InContext) {
      require(current >= 0, InvalidContext, "no context is current");
      check_sticky();
    }
    body();
  } catch (const Refusal &refusal) {
    return refusal.code;
  }
  return is_injected ? failure : Success;
}

void Machine::start(const char *variable, Gpu (*describe)(const std::string &)) {
  if (process) return;
  const char *list = std::getenv(variable);
  std::istringstream targets(list ? list : "");
  for (std::string target; std::getline(targets, target, ',');) {
    streams.emplace(DefaultStreams + gpus.size(), Stream{int(gpus.size()), false});
    gpus.push_back(describe(target));
  }
  if (gpus.empty()) throw Refusal{NoDevice};
  memory_file = memfd_create("stand-in GPU", MFD_CLOEXEC);
  if (ftruncate(memory_file, MemoryBytes) != 0) std::abort();
  void *mapped = mmap(nullptr, MemoryBytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, 0);
  if (mapped == MAP_FAILED) std::abort();
  memory = static_cast<uint8_t *>(mapped);
  process = getpid();
  std::atexit([] { machine().has_ended = true; });
}

Gpu &Machine::gpu(int ordinal) {
  require(ordinal >= 0 && size_t(ordinal) < gpus.size(), InvalidDevice, "there is no such GPU");
  return gpus[ordinal];
}

void Machine::check_sticky() {
  if (gpu(device).sticky) throw Refusal{gpu(device).sticky};
}

template <class T> T &Machine::own(std::map<uintptr_t, T> &all, uintptr_t handle) {
  auto found = all.find(handle);
  require(found != all.end(), InvalidHandle, "the handle is not live");
  require(found->second.device == device, InvalidHandle, "the handle is another context's");
  return found->second;
}

uint64_t Machine::allocate(uint64_t size, bool is_modules, uint64_t align) {
  require(size > 0, InvalidValue, "an allocation has no bytes");
  uint64_t address = (next_address + 2 * align - 1) / (2 * align) * (2 * align) + align;
  if (size > GpuBytes || address + size > MemoryBase + MemoryBytes) throw Refusal{OutOfMemory};
  next_address = address + size;
  allocations[address] = {size, device, is_modules};
  if (!is_modules) std::memset(bytes(address, size), 0xa5, std::min<uint64_t>(size, 1 << 20));
  return address;
}

void Machine::free(uint64_t address, bool is_modules) {
  auto found = allocations.find(address);
  require(found != allocations.end() && found->second.is_modules == is_modules, InvalidValue,
          "the address is not a live allocation");
  require(found->second.device == device, InvalidValue, "the memory is another context's");
  fallocate(memory_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, address - MemoryBase,
            found->second.size);
  allocations.erase(found);
}

const Allocation *Machine::owner(uint64_t address, uint64_t size) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  auto &[start, allocation] = *std::prev(after);
  bool fits = size <= allocation.size && address - start <= allocation.size - size;
  return fits ? &allocation : nullptr;
}

uint8_t *Machine::bytes(uint64_t address, uint64_t size) {
  const Allocation *found = owner(address, size);
  require(found && found->device == device, InvalidValue, "the bytes are not live on this GPU");
  return memory + (address - MemoryBase);
}

void Machine::fill(uint64_t to, uint8_t byte, size_t size, uintptr_t stream) {
  bytes(to, size);
  enqueue(stream, [=] { std::memset(bytes(to, size), byte, size); });
}

void Machine::upload(uint64_t to, const void *from, size_t size, uintptr_t stream) {
  bytes(to, size);
  enqueue(stream, [=] { std::memcpy(bytes(to, size), from, size); });
}

void Machine::download(void *to, uint64_t from, size_t size, uintptr_t stream) {
  bytes(from, size);
  enqueue(stream, [=] { std::memcpy(to, bytes(from, size), size); });
}

void Machine::copy(uint64_t to, uint64_t from, size_t size, uintptr_t stream) {
  bytes(to, size), bytes(from, size);
  enqueue(stream, [=] { std::memcpy(bytes(to, size), bytes(from, size), size); });
}

uintptr_t Machine::add_module(Module loaded) {
  uintptr_t handle = next_handle += 16;
  Module &module = modules[handle] = std::move(loaded);
  module.device = device;
  for (auto &[name, kernel] : module.kernels) kernel.module = handle;
  run_routines(module, module.init);
  return handle;
}

void Machine::run_routines(Module &module, const std::vector<std::string> &names) {
  for (const std::string &name : names) {
    launch(module.kernels.at(name), {1, 1, 1}, {1, 1, 1}, 0, 0, {});
    synchronize_stream(0);
  }
}

void Machine::unload(uintptr_t handle) {
  Module &module = own(modules, handle);
  run_routines(module, module.fini);
  for (auto at = functions.begin(); at != functions.end();)
    at = at->second->module == handle ? functions.erase(at) : std::next(at);
  for (uint64_t address : module.allocations) free(address, true);
  modules.erase(handle);
}

uintptr_t Machine::function(uintptr_t module, const char *name) {
  auto &kernels = own(modules, module).kernels;
  if (!kernels.count(name)) throw Refusal{NotFound};
  functions[next_handle += 16] = &kernels[name];
  return next_handle;
}

Span Machine::global(uintptr_t module, const char *name) {
  auto &globals = own(modules, module).globals;
  if (!globals.count(name)) throw Refusal{NotFound};
  return globals[name];
}

Kernel &Machine::kernel(uintptr_t function) {
  require(functions.count(function), InvalidHandle, "the function is not loaded");
  own(modules, functions[function]->module);
  return *functions[function];
}

std::vector<uint8_t> Kernel::gather(void **pointers) const {
  std::vector<uint8_t> bytes;
  for (auto [offset, size] : parameters) {
    bytes.resize(offset + size);
    std::memcpy(&bytes[offset], *pointers++, size);
  }
  return bytes;
}

void Machine::launch(const Kernel &kernel, Triple grid, Triple block, uint32_t shared,
                     uintptr_t stream, std::vector<uint8_t> arguments) {
  const Gpu &limits = gpu(device);
  for (int at = 0; at < 3; at++) {
    require(grid[at] >= 1 && grid[at] <= limits.max_grid[at], InvalidValue, "bad grid");
    require(block[at] >= 1 && block[at] <= limits.max_block[at], InvalidValue, "bad block");
  }
  require(block[0] * block[1] * block[2] <= kernel.max_threads, InvalidValue, "too many threads");
  require(shared <= kernel.max_dynamic_shared, InvalidValue, "too much shared memory");
  uint32_t stack = std::max<uint32_t>(limits.stack_bytes, kernel.local_bytes);
  enqueue(stream, [=, name = kernel.name, module = kernel.module] {
    own(modules, module);
    Launch launch{name.c_str(), arguments.data(), arguments.size(), stream, device, grid, block,
                  shared,       stack};
    clock += LaunchMicroseconds;
    if (!(play ? play(launch) : execute(launch, module))) gpu(device).sticky = IllegalAddress;
  });
}

uintptr_t Machine::resolve(uintptr_t stream) {
  return stream <= 2 ? DefaultStreams + device : stream;
}

uintptr_t Machine::create_stream(bool blocks_on_default) {
  streams.emplace(next_handle += 16, Stream{device, blocks_on_default});
  return next_handle;
}

Stream &Machine::stream(uintptr_t handle) {
  require(streams.count(resolve(handle)), InvalidHandle, "the stream is not live");
  return streams.at(resolve(handle));
}

void Machine::destroy_stream(uintptr_t handle) {
  own(streams, handle);
  drain(handle);
  streams.erase(handle);
}

void Machine::enqueue(uintptr_t handle, std::function<void()> work) {
  handle = resolve(handle);
  Stream &stream = own(streams, handle);
  if (stream.blocks_on_default) drain(resolve(0));
  if (handle == resolve(0))
    for (auto &[other, it] : streams)
      if (it.blocks_on_default && it.device == device) drain(other);
  if (stream.queue.size() >= MostQueued) drain(handle);
  stream.queue.push_back(std::move(work));
}

void Machine::drain(uintptr_t handle, const Moment *until) {
  while (!(until && until->has_happened) && !streams.at(handle).queue.empty()) {
    auto work = std::move(streams.at(handle).queue.front());
    streams.at(handle).queue.pop_front();
    try {
      if (!gpu(device).sticky) work();
    } catch (const Refusal &) {
      note_violation("queued work has lost its memory or its module");
      gpu(device).sticky = IllegalAddress;
    }
  }
}

void Machine::synchronize_stream(uintptr_t handle) {
  own(streams, resolve(handle));
  drain(resolve(handle));
  check_sticky();
}

void Machine::synchronize() {
  for (auto &[handle, stream] : streams)
    if (stream.device == device) drain(handle);
  check_sticky();
}

uintptr_t Machine::create_event(bool is_timed) {
  events.emplace(next_handle += 16, Event{device, is_timed});
  return next_handle;
}

void Machine::destroy_event(uintptr_t handle) {
  own(events, handle);
  events.erase(handle);
}

void Machine::record(uintptr_t event, uintptr_t stream) {
  auto moment = own(events, event).moment = std::make_shared<Moment>(Moment{resolve(stream)});
  enqueue(stream, [=] { moment->has_happened = true, moment->microseconds = ++clock; });
}

void Machine::wait_for(uintptr_t stream, uintptr_t event) {
  auto moment = own(events, event).moment;
  require(moment != nullptr, InvalidValue, "the event is not recorded, so nothing would wait");
  enqueue(stream, [=] { drain(moment->stream, moment.get()); });
}

void Machine::query(uintptr_t event) {
  auto moment = own(events, event).moment;
  if (moment && !moment->has_happened && !std::exchange(moment->was_queried, true))
    throw Refusal{NotReady};
  synchronize_event(event);
}

void Machine::synchronize_event(uintptr_t event) {
  auto moment = own(events, event).moment;
  require(moment != nullptr, InvalidValue, "the event is not recorded, so nothing would wait");
  drain(moment->stream, moment.get());
  check_sticky();
}

float Machine::elapsed(uintptr_t start, uintptr_t end) {
  auto time = [&](uintptr_t handle) {
    Event &event = own(events, handle);
    require(event.is_timed && event.moment, InvalidHandle, "the event has no time");
    require(event.moment->has_happened, NotReady, "the event has not happened");
    return double(event.moment->microseconds);
  };
  return (time(end) - time(start)) / 1000;
}

} // namespace standin
