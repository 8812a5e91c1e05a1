// The part of HIP that anywarp uses. hip_runtime_api.h gives each function its type and symbol.
#include "elf_file.h"

#include <cstdio>
#include <utility>

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

using namespace standin;

#define CALL(flags, ...) remember(all.call(__func__, flags, current, [&] { __VA_ARGS__; }))
#define SAME(ours, theirs) static_assert(int(ours) == int(theirs))
SAME(InvalidValue, hipErrorInvalidValue);
SAME(OutOfMemory, hipErrorOutOfMemory);
SAME(NoDevice, hipErrorNoDevice);
SAME(NoBinary, hipErrorNoBinaryForGpu);
SAME(NotFound, hipErrorNotFound);
SAME(NotReady, hipErrorNotReady);
SAME(IllegalAddress, hipErrorIllegalAddress);

namespace {

Machine &all = machine();
thread_local int current;
thread_local hipError_t last_error;

hipError_t remember(int code) {
  if (code && code != NotReady) last_error = hipError_t(code);
  return hipError_t(code);
}

uintptr_t id(const void *handle) { return reinterpret_cast<uintptr_t>(handle); }

Gpu describe(const std::string &target) {
  uint32_t kib = target.rfind("gfx950", 0) == 0 ? 160 : 64;
  return {target, {0x7fffffff, 65536, 65536}, {1024, 1024, 1024}, kib << 10};
}

void describe(const Gpu &gpu, hipDeviceProp_t *out) {
  std::memset(out, 0xa5, sizeof *out);
  std::snprintf(out->name, sizeof out->name, "Stand-in %s", gpu.target.c_str());
  std::snprintf(out->gcnArchName, sizeof out->gcnArchName, "%s", gpu.target.c_str());
  out->totalGlobalMem = Machine::GpuBytes;
  out->sharedMemPerBlock = gpu.shared_bytes;
  std::copy_n(gpu.max_block.begin(), 3, out->maxThreadsDim);
  std::copy_n(gpu.max_grid.begin(), 3, out->maxGridSize);
}

int attribute(const Kernel &kernel, hipFunction_attribute which) {
  switch (which) {
  case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return kernel.max_threads;
  case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return kernel.static_shared;
  case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return kernel.local_bytes;
  default: return require(false, InvalidValue, "an unexpected attribute"), 0;
  }
}

// As HIP does, this copies each parameter from where the metadata says that it is.
std::vector<uint8_t> gather(const Kernel &kernel, void **parameters, void **extra) {
  if (parameters && !extra) return kernel.gather(parameters);
  require(!parameters && extra && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
              extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END,
          InvalidValue, "`extra` is malformed");
  std::vector<uint8_t> bytes;
  size_t given = *static_cast<size_t *>(extra[3]);
  for (auto [offset, size] : kernel.parameters) {
    if (size == 0) continue;
    require(offset + size <= given, InvalidValue, "the arguments end before the parameters do");
    bytes.resize(offset + size);
    std::memcpy(&bytes[offset], static_cast<uint8_t *>(extra[1]) + offset, size);
  }
  require(bytes.size() == given, InvalidValue, "the arguments go on after the parameters");
  return bytes;
}

} // namespace

const char *hipGetErrorName(hipError_t error) {
#define NAME(code) case code: return #code
  switch (error) {
    NAME(hipErrorInvalidValue);
    NAME(hipErrorOutOfMemory);
    NAME(hipErrorNoDevice);
    NAME(hipErrorNoBinaryForGpu);
    NAME(hipErrorNotFound);
    NAME(hipErrorIllegalAddress);
  default: return "hipErrorUnknown";
  }
}

const char *hipGetErrorString(hipError_t) { return "the stand-in refuses"; }
hipError_t hipPeekAtLastError() { return last_error; }
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }

hipError_t hipRuntimeGetVersion(int *version) {
  return CALL(Anytime, *version = version_from("STANDIN_HIP_VERSION", HIP_VERSION));
}

hipError_t hipInit(unsigned flags) {
  return CALL(Anytime, require(flags == 0, InvalidValue, "bad flags");
              all.start("STANDIN_HIP_DEVICES", describe));
}

hipError_t hipGetDeviceCount(int *count) { return CALL(Started, *count = all.gpus.size()); }
hipError_t hipGetDevice(int *ordinal) { return CALL(Started, *ordinal = current); }
hipError_t hipSetDevice(int ordinal) { return CALL(Started, all.gpu(ordinal); current = ordinal); }
hipError_t hipDeviceSynchronize() { return CALL(InContext | Completes, all.synchronize()); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int ordinal) {
  return CALL(Started, describe(all.gpu(ordinal), properties));
}

hipError_t hipDeviceGetLimit(size_t *value, hipLimit_t limit) {
  return CALL(InContext, require(limit == hipLimitStackSize, InvalidValue, "an unexpected limit");
              *value = all.gpu(current).stack_bytes);
}

hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value) {
  return CALL(InContext, require(limit == hipLimitStackSize, InvalidValue, "an unexpected limit");
              require(value <= 16 << 10, InvalidValue, "some releases give less than this stack");
              all.gpu(current).stack_bytes = (value + 15) / 16 * 16);
}

hipError_t hipMalloc(void **address, size_t size) {
  return CALL(InContext, *address = reinterpret_cast<void *>(all.allocate(size)));
}

hipError_t hipFree(void *address) { return CALL(InContext | Completes, all.free(id(address))); }

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char byte, size_t size, hipStream_t stream) {
  return CALL(InContext, all.fill(id(to), byte, size, id(stream)));
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, const void *from, size_t size, hipStream_t stream) {
  return CALL(InContext, all.upload(id(to), from, size, id(stream)));
}

hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t size, hipStream_t stream) {
  return CALL(InContext, all.download(to, id(from), size, id(stream)));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size,
                              hipStream_t stream) {
  return CALL(InContext, all.copy(id(to), id(from), size, id(stream)));
}

hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute which, hipDeviceptr_t address) {
  bool is_ordinal = which == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
  return CALL(InContext, const Allocation *owner = all.owner(id(address), 1);
              require(is_ordinal || which == HIP_POINTER_ATTRIBUTE_IS_MANAGED, InvalidValue,
                      "an unexpected attribute");
              if (!owner) throw Refusal{InvalidValue};
              *static_cast<int *>(value) = is_ordinal ? owner->device : 0);
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  return CALL(InContext, *module = hipModule_t(all.add_module(load_for_hip(image))));
}

hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned, hipJitOption *,
                               void **) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleUnload(hipModule_t module) {
  return CALL(InContext | Completes, all.unload(id(module)));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  return CALL(InContext, *function = hipFunction_t(all.function(id(module), name)));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *size, hipModule_t module,
                              const char *name) {
  return CALL(InContext, Span found = all.global(id(module), name);
              *address = hipDeviceptr_t(found.start), *size = found.size);
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute which, hipFunction_t function) {
  return CALL(InContext, *value = attribute(all.kernel(id(function)), which));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                 hipStream_t stream, void **parameters, void **extra) {
  uint64_t longest = std::max({uint64_t(gx) * bx, uint64_t(gy) * by, uint64_t(gz) * bz});
  return CALL(InContext, const Kernel &kernel = all.kernel(id(function));
              require(longest <= UINT32_MAX, InvalidValue, "too many threads along a dimension");
              all.launch(kernel, {gx, gy, gz}, {bx, by, bz}, shared, id(stream),
                         gather(kernel, parameters, extra)));
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  return CALL(InContext, require(flags <= hipStreamNonBlocking, InvalidValue, "bad flags");
              *stream = hipStream_t(all.create_stream(flags != hipStreamNonBlocking)));
}

hipError_t hipStreamDestroy(hipStream_t stream) {
  return CALL(InContext | Completes, all.destroy_stream(id(stream)));
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return CALL(InContext | Completes, all.synchronize_stream(id(stream)));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  return CALL(InContext, require(flags == 0, InvalidValue, "bad flags");
              all.wait_for(id(stream), id(event)));
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t *ordinal) {
  return CALL(InContext, *ordinal = all.stream(id(stream)).device);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  return CALL(InContext, require(!(flags & ~hipEventDisableTiming), InvalidValue, "bad flags");
              *event = hipEvent_t(all.create_event(flags == hipEventDefault)));
}

hipError_t hipEventDestroy(hipEvent_t event) {
  return CALL(InContext | Completes, all.destroy_event(id(event)));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return CALL(InContext, all.record(id(event), id(stream)));
}

hipError_t hipEventQuery(hipEvent_t event) { return CALL(InContext, all.query(id(event))); }

hipError_t hipEventSynchronize(hipEvent_t event) {
  return CALL(InContext | Completes, all.synchronize_event(id(event)));
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
  return CALL(InContext, *milliseconds = all.elapsed(id(start), id(end)));
}
