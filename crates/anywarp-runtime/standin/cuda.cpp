// The part of NVIDIA's driver API that anywarp uses. cuda.h gives each function its type and symbol.
#include "elf_file.h"

#include <cstdio>
#include <cuda.h>

using namespace standin;

#define CALL(flags, ...) CUresult(all.call(__func__, flags, current(), [&] { __VA_ARGS__; }))
#define SAME(ours, theirs) static_assert(int(ours) == int(theirs))
SAME(InvalidValue, CUDA_ERROR_INVALID_VALUE);
SAME(OutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(NoDevice, CUDA_ERROR_NO_DEVICE);
SAME(NoBinary, CUDA_ERROR_NO_BINARY_FOR_GPU);
SAME(NotFound, CUDA_ERROR_NOT_FOUND);
SAME(NotReady, CUDA_ERROR_NOT_READY);
SAME(IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS);

namespace {

// Neither a device's handle nor its context is its ordinal.
constexpr int FirstDevice = 40;
constexpr uintptr_t FirstContext = 0x800;

Machine &all = machine();
// With no destructor, because other thread-local values may call the driver from theirs.
thread_local int stack[16], depth;

int current() { return depth ? stack[depth - 1] : -1; }
uintptr_t id(const void *handle) { return reinterpret_cast<uintptr_t>(handle); }
CUcontext context_of(int ordinal) { return ordinal < 0 ? nullptr : CUcontext(FirstContext + ordinal); }
Gpu &gpu(CUdevice device) { return all.gpu(device - FirstDevice); }
int version() { return version_from("STANDIN_CUDA_VERSION", CUDA_VERSION); }

Gpu describe(const std::string &target) {
  int sm = std::stoi(target);
  uint32_t kib = sm == 90 || sm == 100 ? 227 : sm == 80 ? 163 : sm > 80 ? 99 : 64;
  return {target, {0x7fffffff, 65535, 65535}, {1024, 1024, 64}, kib << 10};
}

int attribute(const Gpu &gpu, CUdevice_attribute which) {
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: return gpu.max_block[0];
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return gpu.max_block[1];
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return gpu.max_block[2];
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return gpu.max_grid[0];
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: return gpu.max_grid[1];
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return gpu.max_grid[2];
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return gpu.shared_bytes;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return std::stoi(gpu.target) / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return std::stoi(gpu.target) % 10;
  default: return require(false, InvalidValue, "an unexpected attribute"), 0;
  }
}

int attribute(const Kernel &kernel, CUfunction_attribute which) {
  switch (which) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return kernel.max_threads;
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return kernel.static_shared;
  case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return kernel.local_bytes;
  default: return require(false, InvalidValue, "an unexpected attribute"), 0;
  }
}

CUmodule load(const void *image, unsigned count, CUjit_option *options, void **values) {
  char *log = nullptr;
  size_t room = 0;
  for (unsigned at = 0; at < count; at++) {
    if (options[at] == CU_JIT_ERROR_LOG_BUFFER) log = static_cast<char *>(values[at]);
    else if (options[at] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) room = id(values[at]);
    else require(false, InvalidValue, "an unexpected option");
  }
  try {
    return CUmodule(all.add_module(load_for_cuda(image, version())));
  } catch (const Refusal &refusal) {
    if (log) std::snprintf(log, room, "%s", refusal.log.c_str());
    throw;
  }
}

std::vector<uint8_t> gather(const Kernel &kernel, void **parameters, void **extra) {
  require(!extra && (parameters || kernel.parameters.empty()), InvalidValue, "no kernelParams");
  return kernel.gather(parameters);
}

} // namespace

CUresult cuGetErrorName(CUresult error, const char **text) {
#define NAME(code) case code: return *text = #code, CUDA_SUCCESS
  switch (error) {
    NAME(CUDA_ERROR_INVALID_VALUE);
    NAME(CUDA_ERROR_OUT_OF_MEMORY);
    NAME(CUDA_ERROR_NO_DEVICE);
    NAME(CUDA_ERROR_NO_BINARY_FOR_GPU);
    NAME(CUDA_ERROR_INVALID_PTX);
    NAME(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    NAME(CUDA_ERROR_NOT_FOUND);
    NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
    NAME(CUDA_ERROR_UNKNOWN);
  default: return *text = nullptr, CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuGetErrorString(CUresult, const char **text) {
  return *text = "the stand-in refuses", CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *out) { return CALL(Anytime, *out = version()); }

CUresult cuInit(unsigned flags) {
  return CALL(Anytime, require(flags == 0, InvalidValue, "bad flags");
              all.start("STANDIN_CUDA_DEVICES", describe));
}

CUresult cuDeviceGetCount(int *count) { return CALL(Started, *count = all.gpus.size()); }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return CALL(Started, all.gpu(ordinal); *device = FirstDevice + ordinal);
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
  return CALL(Started, std::snprintf(name, room, "Stand-in %s", gpu(device).target.c_str()));
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  return CALL(Started, gpu(device); *bytes = Machine::GpuBytes);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  return CALL(Started, *value = attribute(gpu(device), which));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  return CALL(Started, gpu(device).retained++; *context = context_of(device - FirstDevice));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return CALL(Started | Completes, require(gpu(device).retained > 0, InvalidContext, "not retained");
              if (--gpu(device).retained == 0) gpu(device).sticky = Success);
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  return CALL(Started, *context = context_of(current()));
}

CUresult cuCtxPushCurrent(CUcontext context) {
  int ordinal = id(context) - FirstContext;
  return CALL(Started, require(all.gpu(ordinal).retained > 0, InvalidContext, "not retained");
              require(depth < 16, InvalidContext, "contexts are never popped");
              stack[depth++] = ordinal);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  return CALL(Started | Completes, require(depth > 0, InvalidContext, "no context is current");
              *context = context_of(stack[--depth]));
}

CUresult cuCtxSynchronize() { return CALL(InContext | Completes, all.synchronize()); }

CUresult cuCtxGetLimit(size_t *value, CUlimit limit) {
  return CALL(InContext, require(limit == CU_LIMIT_STACK_SIZE, InvalidValue, "an unexpected limit");
              *value = all.gpu(current()).stack_bytes);
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return CALL(InContext, require(limit == CU_LIMIT_STACK_SIZE, InvalidValue, "an unexpected limit");
              all.synchronize(); all.gpu(current()).stack_bytes = (value + 15) / 16 * 16);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  return CALL(InContext, *address = all.allocate(size));
}

CUresult cuMemFree(CUdeviceptr address) { return CALL(InContext | Completes, all.free(address)); }

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t size, CUstream stream) {
  return CALL(InContext, all.fill(to, byte, size, id(stream)));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return CALL(InContext, all.upload(to, from, size, id(stream)));
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return CALL(InContext, all.download(to, from, size, id(stream)));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return CALL(InContext, all.copy(to, from, size, id(stream)));
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute which, CUdeviceptr address) {
  bool is_ordinal = which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
  return CALL(InContext, const Allocation *owner = all.owner(address, 1);
              require(is_ordinal || which == CU_POINTER_ATTRIBUTE_IS_MANAGED, InvalidValue,
                      "an unexpected attribute");
              if (!owner) throw Refusal{InvalidValue};
              *static_cast<int *>(value) = is_ordinal ? owner->device : 0);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  return CALL(InContext, *module = load(image, count, options, values));
}

CUresult cuModuleUnload(CUmodule module) {
  return CALL(InContext | Completes, all.unload(id(module)));
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  return CALL(InContext, *function = CUfunction(all.function(id(module), name)));
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  return CALL(InContext, Span found = all.global(id(module), name);
              *address = found.start, *size = found.size);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
  return CALL(InContext, *value = attribute(all.kernel(id(function)), which));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  return CALL(InContext, Kernel &kernel = all.kernel(id(function));
              require(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
                          value + kernel.static_shared <= all.gpu(current()).shared_bytes,
                      InvalidValue, "a bad attribute or size");
              kernel.max_dynamic_shared = value);
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream,
                        void **parameters, void **extra) {
  return CALL(InContext, const Kernel &kernel = all.kernel(id(function));
              all.launch(kernel, {gx, gy, gz}, {bx, by, bz}, shared, id(stream),
                         gather(kernel, parameters, extra)));
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return CALL(InContext, require(flags <= CU_STREAM_NON_BLOCKING, InvalidValue, "bad flags");
              *stream = CUstream(all.create_stream(flags != CU_STREAM_NON_BLOCKING)));
}

CUresult cuStreamDestroy(CUstream stream) {
  return CALL(InContext | Completes, all.destroy_stream(id(stream)));
}

CUresult cuStreamSynchronize(CUstream stream) {
  return CALL(InContext | Completes, all.synchronize_stream(id(stream)));
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return CALL(InContext, require(flags == CU_EVENT_WAIT_DEFAULT, InvalidValue, "bad flags");
              all.wait_for(id(stream), id(event)));
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  return CALL(InContext, *context = context_of(all.stream(id(stream)).device));
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return CALL(InContext, require(!(flags & ~CU_EVENT_DISABLE_TIMING), InvalidValue, "bad flags");
              *event = CUevent(all.create_event(flags == CU_EVENT_DEFAULT)));
}

CUresult cuEventDestroy(CUevent event) {
  return CALL(InContext | Completes, all.destroy_event(id(event)));
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return CALL(InContext, all.record(id(event), id(stream)));
}

CUresult cuEventQuery(CUevent event) { return CALL(InContext, all.query(id(event))); }

CUresult cuEventSynchronize(CUevent event) {
  return CALL(InContext | Completes, all.synchronize_event(id(event)));
}

// The one symbol of this function that every driver since CUDA 11 has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return CALL(InContext, *milliseconds = all.elapsed(id(start), id(end)));
}
static_assert(std::is_same_v<decltype(cuEventElapsedTime), decltype(cuEventElapsedTime_v2)>);
