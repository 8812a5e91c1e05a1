// What the C tests share. A test is a program that exits with 0.

#include <anywarp.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == ANYWARP_OK)
// The call gives this status, with a message that holds this text.
#define FAILS(call, status, text) \
    CHECK((call) == ANYWARP_ERROR_##status && strstr(anywarp_last_error(), text))

static inline void check(bool holds, const char *condition, const char *file, int line)
{
    if (holds) return;
    fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, anywarp_last_error());
    exit(1);
}

static const anywarp_launch one_thread = {.dimensions = 1, .grid = {1}, .block = {1}};

static inline anywarp_source *source_of(anywarp_language language, const char *code)
{
    anywarp_source *source;
    OK(anywarp_source_create(language, code, strlen(code), &source));
    return source;
}

static inline anywarp_device *open_cpu(const anywarp_options *options)
{
    anywarp_device *device;
    OK(anywarp_device_open("cpu", options, &device));
    return device;
}

// Releases the source.
static inline anywarp_module *load(anywarp_device *device, anywarp_source *source)
{
    anywarp_module *module;
    OK(anywarp_module_load(device, source, &module));
    OK(anywarp_release(source));
    return module;
}

static inline anywarp_kernel *kernel_of(anywarp_module *module, const char *name)
{
    anywarp_kernel *kernel;
    OK(anywarp_module_kernel(module, name, &kernel));
    return kernel;
}

static inline anywarp_buffer *ints(anywarp_device *device, size_t count)
{
    anywarp_buffer *buffer;
    OK(anywarp_buffer_create(device, ANYWARP_TYPE_INT32, count * sizeof(int), &buffer));
    return buffer;
}

static inline int int_at(anywarp_buffer *buffer, size_t index)
{
    int value;
    OK(anywarp_buffer_read(buffer, index * sizeof value, &value, sizeof value));
    return value;
}
