// The GPUs behind both stand-in drivers: memory, modules, streams and events, and their rules.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace standin {

// Both vendors give these results the same numbers; each front checks that against its header.
enum Code {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  Deinitialized = 4,
  NoDevice = 100,
  InvalidDevice = 101,
  InvalidImage = 200,
  InvalidContext = 201,
  NoBinary = 209,
  InvalidHandle = 400,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
};

// Thrown for an answer that a correct caller may get.
struct Refusal {
  int code;
  std::string log = "";
};

// Refuses a call that no correct caller makes, unless the rule holds.
void require(bool rule, int code, const char *broken);

using Triple = std::array<uint32_t, 3>;

struct Span {
  uint64_t start, size;
};

struct Gpu {
  std::string target;
  Triple max_grid, max_block;
  uint32_t shared_bytes;
  size_t stack_bytes = 1024;
  int retained = 0;
  // After a crash, the answer to every call.
  int sticky = Success;
};

struct Kernel {
  std::string name;
  std::vector<Span> parameters;
  uint32_t static_shared = 0, local_bytes = 0, max_threads = 1024, max_dynamic_shared = 0;
  uintptr_t module = 0;

  // Lays out a launch's `kernelParams`.
  std::vector<uint8_t> gather(void **pointers) const;
};

struct Module {
  int device = 0;
  Span image{};
  uint64_t load_address = 0;
  std::vector<uint64_t> allocations;
  std::map<std::string, Kernel> kernels;
  std::map<std::string, Span> globals;
  // What the driver itself launches, at load and at unload.
  std::vector<std::string> init, fini;
};

// What a test's own kernel is given.
struct Launch {
  const char *kernel;
  const uint8_t *arguments;
  size_t argument_bytes;
  uintptr_t stream;
  int device;
  Triple grid, block;
  uint32_t shared_bytes, stack_bytes;
};

struct Stream {
  int device;
  bool blocks_on_default;
  std::deque<std::function<void()>> queue = {};
};

// One recording of an event.
struct Moment {
  uintptr_t stream;
  bool has_happened = false, was_queried = false;
  uint64_t microseconds = 0;
};

struct Event {
  int device;
  bool is_timed;
  std::shared_ptr<Moment> moment = nullptr;
};

struct Allocation {
  uint64_t size;
  int device;
  bool is_modules;
};

enum Flags {
  Anytime = 0,
  Started = 1,
  InContext = 2 | Started,
  // An injected failure is only the answer: the driver has still waited, or freed.
  Completes = 4,
};

struct Machine {
  static constexpr uint64_t MemoryBase = 0x7000'0000'0000, MemoryBytes = 64ull << 30;
  static constexpr uint64_t GpuBytes = 8ull << 30;

  std::recursive_mutex lock;
  std::vector<Gpu> gpus;
  std::map<uint64_t, Allocation> allocations;
  std::map<uintptr_t, Module> modules;
  std::map<uintptr_t, Kernel *> functions;
  std::map<uintptr_t, Stream> streams;
  std::map<uintptr_t, Event> events;
  int process = 0, memory_file = -1;
  uint8_t *memory = nullptr;
  uint64_t next_address = MemoryBase + 256, clock = 0;
  uintptr_t next_handle = 0x1000;
  bool has_ended = false, is_logging = false;

  const char *running = "";
  // The calling thread's, during a call.
  int device = -1;
  std::string calls, violations, failed_call;
  long until_failure = -1;
  int failure = Success;
  std::function<bool(const Launch &)> play;

  // Runs one of the driver's functions. `current` is the calling thread's device, or -1.
  int call(const char *name, int flags, int current, const std::function<void()> &body);
  void start(const char *variable, Gpu (*describe)(const std::string &));
  Gpu &gpu(int ordinal);

  uint64_t allocate(uint64_t size, bool is_modules = false, uint64_t align = 256);
  void free(uint64_t address, bool is_modules = false);
  const Allocation *owner(uint64_t address, uint64_t size);
  uint8_t *bytes(uint64_t address, uint64_t size);
  void fill(uint64_t to, uint8_t byte, size_t size, uintptr_t stream);
  void upload(uint64_t to, const void *from, size_t size, uintptr_t stream);
  void download(void *to, uint64_t from, size_t size, uintptr_t stream);
  void copy(uint64_t to, uint64_t from, size_t size, uintptr_t stream);

  uintptr_t add_module(Module module);
  void unload(uintptr_t module);
  uintptr_t function(uintptr_t module, const char *name);
  Span global(uintptr_t module, const char *name);
  Kernel &kernel(uintptr_t function);
  void launch(const Kernel &kernel, Triple grid, Triple block, uint32_t shared, uintptr_t stream,
              std::vector<uint8_t> arguments);

  uintptr_t create_stream(bool blocks_on_default);
  Stream &stream(uintptr_t handle);
  void destroy_stream(uintptr_t handle);
  void synchronize_stream(uintptr_t handle);
  void synchronize();

  uintptr_t create_event(bool is_timed);
  void destroy_event(uintptr_t handle);
  void record(uintptr_t event, uintptr_t stream);
  void wait_for(uintptr_t stream, uintptr_t event);
  void query(uintptr_t event);
  void synchronize_event(uintptr_t event);
  float elapsed(uintptr_t start, uintptr_t end);

private:
  template <class T> T &own(std::map<uintptr_t, T> &all, uintptr_t handle);
  uintptr_t resolve(uintptr_t stream);
  void enqueue(uintptr_t stream, std::function<void()> work);
  void drain(uintptr_t stream, const Moment *until = nullptr);
  void run_routines(Module &module, const std::vector<std::string> &names);
  void check_sticky();
};

Machine &machine();

// Gives the launch to STANDIN_EXECUTOR, if there is one. False if the kernel crashed.
bool execute(const Launch &launch, uintptr_t module);

int version_from(const char *variable, int otherwise);

} // namespace standin
