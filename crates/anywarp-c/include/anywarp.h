// anywarp's C interface; docs/c-api.md is its manual.
//
// - A function returns ANYWARP_OK, or a status whose message anywarp_last_error gives.
// - A handle is opaque, is never dereferenced, and is given back with anywarp_release. One that is
//   null, of another type or released gives ANYWARP_ERROR_INVALID_HANDLE.
// - No pointer may be null unless its function says so, or its count is 0. Any other pointer must
//   be valid for its type and count during the call, and strings end in a NUL. What is kept is copied.
// - A result is written through the last parameter. After a failure it is null or 0.
// - Any thread may call any function, and none unwinds.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef ANYWARP_H
#define ANYWARP_H

// Generated from crates/anywarp-c/src. `UPDATE_HEADER=1 cargo test -p anywarp-c header` writes it again.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. Later releases may add failures.
typedef enum anywarp_status {
    ANYWARP_OK = 0,
    // A handle is null, of another type, or released.
    ANYWARP_ERROR_INVALID_HANDLE = 1,
    // A pointer is null, a number is out of range, or values do not fit the kernel or variable.
    ANYWARP_ERROR_INVALID_ARGUMENT = 2,
    // An option, an environment variable or a device's name has a bad value.
    ANYWARP_ERROR_INVALID_OPTION = 3,
    // The device is known, but cannot be used here.
    ANYWARP_ERROR_DEVICE_UNAVAILABLE = 4,
    // A file could not be read, or printf's text written.
    ANYWARP_ERROR_IO = 5,
    // The source is not a valid program. The message holds the diagnostics.
    ANYWARP_ERROR_INVALID_SOURCE = 6,
    // The request needs something that the target or anywarp lacks.
    ANYWARP_ERROR_UNSUPPORTED = 7,
    // The input is past a documented limit.
    ANYWARP_ERROR_LIMIT = 8,
    // anywarp-compiler is missing, is from another release, crashed or hung.
    ANYWARP_ERROR_COMPILER = 9,
    // No kernel has that name, or several have.
    ANYWARP_ERROR_UNKNOWN_KERNEL = 10,
    // No global or host function has that name, or several have.
    ANYWARP_ERROR_UNKNOWN_SYMBOL = 11,
    // The grid, block or shared memory size is impossible for the kernel.
    ANYWARP_ERROR_INVALID_LAUNCH = 12,
    // The kernel trapped, failed an assert or deadlocked. The device is still usable.
    ANYWARP_ERROR_FAULT = 13,
    // A checked launch found bugs in the kernel. The message is the report.
    ANYWARP_ERROR_CHECK = 14,
    // The launch was cancelled, or reached its time limit.
    ANYWARP_ERROR_CANCELLED = 15,
    // A GPU's driver refused a call, or a kernel crashed in it.
    ANYWARP_ERROR_DRIVER = 16,
    // The system refused memory or a thread.
    ANYWARP_ERROR_OUT_OF_MEMORY = 17,
    // The handle was made before this process forked.
    ANYWARP_ERROR_FORKED = 18,
    // The module has been unloaded, or the device closed.
    ANYWARP_ERROR_CLOSED = 19,
    // A bug in anywarp or in LLVM.
    ANYWARP_ERROR_INTERNAL = 20,
} anywarp_status;

// Memory that kernels on one device can use.
typedef struct anywarp_buffer anywarp_buffer;

// Somewhere that kernels run. Each one that is opened has its own threads and buffers.
typedef struct anywarp_device anywarp_device;

// One kernel of a module, which it keeps loaded.
typedef struct anywarp_kernel anywarp_kernel;

// What a source is linked with: libraries, runtime functions and your program's own symbols.
typedef struct anywarp_links anywarp_links;

// A source on a device, with its own global variables. Its destructors run when it is unloaded,
// when its device is closed, or when it and its kernels have all been released.
typedef struct anywarp_module anywarp_module;

// Settings for anywarp_device_open. One that is not made comes from its environment variable.
typedef struct anywarp_options anywarp_options;

// Code and the options that it is compiled with. It belongs to no device.
typedef struct anywarp_source anywarp_source;

// One of the ANYWARP_TYPE_ values.
typedef uint32_t anywarp_type;

// The shape of a launch. The members after `block` may be left as zeros.
typedef struct anywarp_launch {
    // 1 to 3. Past this many, the sizes in `grid` and `block` are 0 or 1.
    uint32_t dimensions;
    // How many blocks to run, in OpenCL too.
    uint32_t grid[3];
    // How many threads each block has.
    uint32_t block[3];
    // The size of `extern __shared__` memory.
    size_t shared_size;
    // What OpenCL C's get_global_id counts from.
    uint64_t global_offset[3];
    // The indices of the parameters whose values are compiled into the code.
    const size_t *constants;
    size_t constant_count;
} anywarp_launch;

// The type of a function whose parameters and result are numbers or pointers.
typedef struct anywarp_prototype {
    anywarp_type result;
    const anywarp_type *parameters;
    size_t parameter_count;
} anywarp_prototype;

// One of the ANYWARP_FAMILY_ values.
typedef uint32_t anywarp_family;

// A source that defines a runtime function, and the targets that take it.
typedef struct anywarp_definition {
    const struct anywarp_source *source;
    anywarp_family family;
    // 0 is every version of the family.
    uint32_t version;
} anywarp_definition;

// The address of a function of any type. Cast it to the real one before calling it.
typedef void (*anywarp_function)(void);

// Receives `size` bytes with no NUL after them: what a launch printed, or a warning with no line
// ending. It must return normally, and must not use the device.
typedef void (*anywarp_print_callback)(void *context, bool is_warning, const char *text, size_t size);

// One of the ANYWARP_LANGUAGE_ values.
typedef uint32_t anywarp_language;

#define ANYWARP_FAMILY_ALL 0

// Its version is the x86-64 level, or 0xa64 for aarch64.
#define ANYWARP_FAMILY_CPU 1

// Its version is the sm number: 90 for sm_90.
#define ANYWARP_FAMILY_NVIDIA 2

// Its version is the gfx number, which is hexadecimal: 0x90a for gfx90a.
#define ANYWARP_FAMILY_AMD 3

// Its version is the shading language's: 310 for Metal 3.1.
#define ANYWARP_FAMILY_METAL 4

#define ANYWARP_LANGUAGE_CUDA 1

#define ANYWARP_LANGUAGE_HIP 2

#define ANYWARP_LANGUAGE_OPENCL 3

#define ANYWARP_LANGUAGE_RUST 4

// Kernels, as text or bitcode. A library may also be an archive of bitcode.
#define ANYWARP_LANGUAGE_LLVM_IR 5

// Host functions, as text or bitcode.
#define ANYWARP_LANGUAGE_HOST_LLVM_IR 6

// Host functions.
#define ANYWARP_LANGUAGE_C 7

// Host functions.
#define ANYWARP_LANGUAGE_CPP 8

// A bundle from `anywarp compile`, which loads with no compiler.
#define ANYWARP_LANGUAGE_BUNDLE 9

// PTX, a cubin, a fatbin, a code object or a metallib that another compiler built.
#define ANYWARP_LANGUAGE_IMAGE 10

// No result; for a buffer, elements that are not made of one scalar type, such as structs.
#define ANYWARP_TYPE_VOID 0

#define ANYWARP_TYPE_POINTER 1

#define ANYWARP_TYPE_BOOL 2

#define ANYWARP_TYPE_INT8 3

#define ANYWARP_TYPE_UINT8 4

#define ANYWARP_TYPE_INT16 5

#define ANYWARP_TYPE_UINT16 6

#define ANYWARP_TYPE_INT32 7

#define ANYWARP_TYPE_UINT32 8

#define ANYWARP_TYPE_INT64 9

#define ANYWARP_TYPE_UINT64 10

#define ANYWARP_TYPE_INT128 11

#define ANYWARP_TYPE_UINT128 12

#define ANYWARP_TYPE_FLOAT16 13

#define ANYWARP_TYPE_BFLOAT16 14

#define ANYWARP_TYPE_FLOAT32 15

#define ANYWARP_TYPE_FLOAT64 16

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *anywarp_version(void);

// Allocates `size` bytes of zeros, aligned to 256. `element` decides which pointers the buffer
// fits: ANYWARP_TYPE_FLOAT32 fits `float *` and `float4 *`.
enum anywarp_status anywarp_buffer_create(struct anywarp_device *device,
                                          anywarp_type element,
                                          size_t size,
                                          struct anywarp_buffer **result);

// A buffer over `size` bytes that you own, with no copy: host memory on the CPU, and the driver's
// memory on NVIDIA and AMD. They must stay valid until the handle is released.
enum anywarp_status anywarp_buffer_adopt(struct anywarp_device *device,
                                         anywarp_type element,
                                         void *memory,
                                         size_t size,
                                         struct anywarp_buffer **result);

// The address that kernels see, for a pointer inside a struct or another buffer. On the CPU the
// program may use it too.
enum anywarp_status anywarp_buffer_address(const struct anywarp_buffer *buffer, void **result);

// Copies `size` bytes into the buffer, starting at byte `offset`. `data` lies outside the buffer.
enum anywarp_status anywarp_buffer_write(struct anywarp_buffer *buffer,
                                         size_t offset,
                                         const void *data,
                                         size_t size);

// Copies `size` bytes out of the buffer, starting at byte `offset`. `data` lies outside the buffer.
enum anywarp_status anywarp_buffer_read(const struct anywarp_buffer *buffer,
                                        size_t offset,
                                        void *data,
                                        size_t size);

// Stops the CPU launch that is running on the device, which then gives ANYWARP_ERROR_CANCELLED.
// This alone may be called from a signal handler, and so it sets no message.
enum anywarp_status anywarp_device_cancel(struct anywarp_device *device);

// Opens "cpu", "cuda[:N]", "hip[:N]" or "metal". A null `name` is the first GPU that can be opened,
// or else the CPU. `options` may be null.
enum anywarp_status anywarp_device_open(const char *name,
                                        const struct anywarp_options *options,
                                        struct anywarp_device **result);

// The name that opens this device, such as "cuda:0". It lasts until the handle is released.
enum anywarp_status anywarp_device_name(const struct anywarp_device *device, const char **result);

// What the device's code is compiled for, such as "x86-64-v3", "sm_90" or "gfx942". It lasts until
// the handle is released.
enum anywarp_status anywarp_device_target(const struct anywarp_device *device, const char **result);

// Unloads every module, the latest first, and reports each destructor that has failed, in released
// modules too. Buffers can still be read, and all handles must still be released.
enum anywarp_status anywarp_device_close(struct anywarp_device *device);

// Gives back a handle of any type. Handles may be released in any order: an object lasts while
// another object or a running call needs it.
enum anywarp_status anywarp_release(const void *handle);

// The kernel with this source name, symbol or name expression. It is compiled at its first launch.
enum anywarp_status anywarp_module_kernel(const struct anywarp_module *module,
                                          const char *name,
                                          struct anywarp_kernel **result);

// Compiles the code that a launch of this shape with no constants would use, and runs nothing.
enum anywarp_status anywarp_kernel_prepare(struct anywarp_kernel *kernel,
                                           const struct anywarp_launch *launch);

// The back end's warnings about the kernel's code so far, or "". The text lasts until this thread
// next asks for a module's or a kernel's warnings.
enum anywarp_status anywarp_kernel_warnings(const struct anywarp_kernel *kernel,
                                            const char **result);

// Runs the kernel, and waits for it. `arguments` has one pointer for each parameter:
//
// - for a number, vector or struct, to a value of exactly that type;
// - for a pointer, to an `anywarp_buffer *`, which may be null;
// - for an OpenCL `local` pointer, to its size in bytes, as a `size_t`.
//
// On the CPU the kernel runs in your process, and one that is not checked can damage it.
enum anywarp_status anywarp_kernel_launch(struct anywarp_kernel *kernel,
                                          const struct anywarp_launch *launch,
                                          void **arguments,
                                          size_t count);

// Links that hold nothing yet.
enum anywarp_status anywarp_links_create(struct anywarp_links **result);

// Adds a library in any language, with the options that it has now.
enum anywarp_status anywarp_links_add_library(struct anywarp_links *links,
                                              const struct anywarp_source *library);

// Gives kernels a function, which replaces anywarp's of the same name. Every call and definition
// is checked against `prototype`, and a target takes the most specific definition that matches it.
enum anywarp_status anywarp_links_add_runtime_function(struct anywarp_links *links,
                                                       const char *name,
                                                       const struct anywarp_prototype *prototype,
                                                       const struct anywarp_definition *definitions,
                                                       size_t count);

// Lets host code and CPU kernels call a function of your program, whose type must be the one that
// they declare. A kernel calls it from several threads at once. It must return normally, and must
// not use the device.
enum anywarp_status anywarp_links_add_host_function(struct anywarp_links *links,
                                                    const char *name,
                                                    anywarp_function function);

// Lets host code use a variable of your program, which must last until its modules are unloaded.
enum anywarp_status anywarp_links_add_host_variable(struct anywarp_links *links,
                                                    const char *name,
                                                    void *variable);

// Builds a source, or finds it in the cache, and runs its constructors. On the CPU those run in
// your process, so load only what you would trust as a library.
enum anywarp_status anywarp_module_load(struct anywarp_device *device,
                                        const struct anywarp_source *source,
                                        struct anywarp_module **result);

// Loads the source that was last built with this key and with equal `links`, which may be null for
// none. If the cache has no such source, the call succeeds and the result is null.
enum anywarp_status anywarp_module_lookup(struct anywarp_device *device,
                                          const void *key,
                                          size_t size,
                                          const struct anywarp_links *links,
                                          struct anywarp_module **result);

// The compiler's warnings from the load, or "". The text lasts until this thread next asks for a
// module's or a kernel's warnings.
enum anywarp_status anywarp_module_warnings(const struct anywarp_module *module,
                                            const char **result);

// Runs the destructors now, and reports those that fail. The handle must still be released.
enum anywarp_status anywarp_module_unload(struct anywarp_module *module);

// Copies out a `__device__` or `__constant__` variable, whose size must be `size`.
enum anywarp_status anywarp_module_read_global(const struct anywarp_module *module,
                                               const char *name,
                                               void *data,
                                               size_t size);

// Replaces the value of such a variable, unless it is const.
enum anywarp_status anywarp_module_write_global(struct anywarp_module *module,
                                                const char *name,
                                                const void *data,
                                                size_t size);

// The address of a host function, which is valid until the module is unloaded or released. Unless
// `prototype` is null, the function must have that type.
enum anywarp_status anywarp_module_function(const struct anywarp_module *module,
                                            const char *name,
                                            const struct anywarp_prototype *prototype,
                                            anywarp_function *result);

// Options with no setting made.
enum anywarp_status anywarp_options_create(struct anywarp_options **result);

// Whether CPU launches are checked for bad memory accesses, races and misused barriers
// (ANYWARP_CHECK). A launch with findings gives ANYWARP_ERROR_CHECK.
enum anywarp_status anywarp_options_set_check(struct anywarp_options *options, bool check);

// How long a CPU launch may run before it gives ANYWARP_ERROR_CANCELLED. The default is no limit.
enum anywarp_status anywarp_options_set_time_limit(struct anywarp_options *options, double seconds);

// How many threads run blocks on the CPU (ANYWARP_THREADS). The default is one for each core.
enum anywarp_status anywarp_options_set_threads(struct anywarp_options *options, size_t threads);

// The size of each module's heap, for malloc and new in kernels. The default is 8 MiB.
enum anywarp_status anywarp_options_set_heap_size(struct anywarp_options *options, size_t size);

// Room for one launch's printf calls. The default is 8 MiB.
enum anywarp_status anywarp_options_set_printf_size(struct anywarp_options *options, size_t size);

// The path of anywarp-compiler (ANYWARP_COMPILER). The default is to look beside the library or
// the program, then on PATH.
enum anywarp_status anywarp_options_set_compiler(struct anywarp_options *options, const char *path);

// Where compiled code is kept (ANYWARP_CACHE_DIR).
enum anywarp_status anywarp_options_set_cache_directory(struct anywarp_options *options,
                                                        const char *path);

// Sends what kernels print to `callback`, in place of stdout. It gets `context`, which may be null,
// and is called as a launch, a constructor or a destructor ends, on the thread that caused it.
enum anywarp_status anywarp_options_set_print_callback(struct anywarp_options *options,
                                                       anywarp_print_callback callback,
                                                       void *context);

// A source of `size` bytes, not counting a string's NUL. It is not parsed until it is loaded.
enum anywarp_status anywarp_source_create(anywarp_language language,
                                          const void *code,
                                          size_t size,
                                          struct anywarp_source **result);

// Reads a file, whose extension gives its language.
enum anywarp_status anywarp_source_from_file(const char *path, struct anywarp_source **result);

// Names the source in messages. `#include "..."` looks beside this path, which need not exist.
enum anywarp_status anywarp_source_set_path(struct anywarp_source *source, const char *path);

// Defines a macro, as `-D name=value` does.
enum anywarp_status anywarp_source_define(struct anywarp_source *source,
                                          const char *name,
                                          const char *value);

// Adds a directory to the end of the `#include` search.
enum anywarp_status anywarp_source_add_include_directory(struct anywarp_source *source,
                                                         const char *path);

// Applies options as NVRTC, hipRTC or OpenCL spell them, such as "-std=c++20". One that is unknown
// fails the load.
enum anywarp_status anywarp_source_add_options(struct anywarp_source *source,
                                               const char *const *options,
                                               size_t count);

// Instantiates a kernel or variable template, such as "reduce<float, 256>". The module then knows
// it by this text.
enum anywarp_status anywarp_source_add_name_expression(struct anywarp_source *source,
                                                       const char *expression);

// Allows faster, less accurate floating-point arithmetic.
enum anywarp_status anywarp_source_set_fast_math(struct anywarp_source *source, bool fast_math);

// Keeps names, lines and variables for gdb and perf on the CPU, as `-g` does.
enum anywarp_status anywarp_source_set_debug(struct anywarp_source *source, bool debug);

// Also stores the built source under a key of your own, for anywarp_module_lookup. The key must
// cover all that decides the code and its options, your own program's name and version included.
enum anywarp_status anywarp_source_set_key(struct anywarp_source *source,
                                           const void *key,
                                           size_t size);

// Adds all that `links` holds now to what the source is linked with.
enum anywarp_status anywarp_source_link(struct anywarp_source *source,
                                        const struct anywarp_links *links);

// The UTF-8 message of this thread's latest failure, or "". It lasts until the thread's next one.
const char *anywarp_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ANYWARP_H */
