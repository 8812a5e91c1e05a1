// Bad handles, pointers and values are status codes with messages.

#include "check.h"

static void at_exit(void)
{
    if (anywarp_release(NULL) != ANYWARP_ERROR_INVALID_HANDLE || !*anywarp_last_error()) _Exit(1);
}

int main(void)
{
    CHECK(atexit(at_exit) == 0);
    CHECK(!strcmp(anywarp_last_error(), ""));
    anywarp_device *device = open_cpu(NULL);
    anywarp_module *module =
        load(device, source_of(ANYWARP_LANGUAGE_CUDA, "__global__ void k(int n, int *out) {}"));
    anywarp_kernel *kernel = kernel_of(module, "k");
    anywarp_buffer *out = ints(device, 1), *released = ints(device, 1), *other;
    OK(anywarp_release(released));
    // This may take the released buffer's memory, but not its handle.
    other = ints(device, 1);

    int n = 1;
    const char *text = "unchanged";
    FAILS(anywarp_device_target(NULL, &text), INVALID_HANDLE, "`device` is null");
    CHECK(text == NULL);
    FAILS(anywarp_device_target((void *)module, &text), INVALID_HANDLE, "a module, and must be a device");
    FAILS(anywarp_device_target((void *)&n, &text), INVALID_HANDLE, "is not a handle");
    FAILS(anywarp_device_target(device, NULL), INVALID_ARGUMENT, "`result` is null");
    FAILS(anywarp_buffer_write(released, 0, &n, 4), INVALID_HANDLE, "has been released");
    FAILS(anywarp_release(released), INVALID_HANDLE, "has been released");
    FAILS(anywarp_release(NULL), INVALID_HANDLE, "is null");
    CHECK(anywarp_device_cancel((void *)module) == ANYWARP_ERROR_INVALID_HANDLE);

    FAILS(anywarp_buffer_write(out, 1, &n, 4), INVALID_ARGUMENT, "pass the end of 4");
    FAILS(anywarp_buffer_read(out, SIZE_MAX, &n, 2), INVALID_ARGUMENT, "pass the end");
    FAILS(anywarp_buffer_read(out, 0, NULL, 4), INVALID_ARGUMENT, "`data` is null");
    FAILS(anywarp_buffer_create(device, 99, 4, &other), INVALID_ARGUMENT, "ANYWARP_TYPE_");
    FAILS(anywarp_buffer_create(device, 0, SIZE_MAX / 2, &other), OUT_OF_MEMORY, "");
    FAILS(anywarp_buffer_adopt(device, 0, NULL, 4, &other), INVALID_ARGUMENT, "`memory`");

    void *arguments[] = {&n, &other};
    const anywarp_launch *launch = &one_thread;
    FAILS(anywarp_kernel_launch(kernel, NULL, arguments, 2), INVALID_ARGUMENT, "`launch`");
    FAILS(anywarp_kernel_launch(kernel, launch, NULL, 2), INVALID_ARGUMENT, "`arguments`");
    FAILS(anywarp_kernel_launch(kernel, launch, arguments, 1), INVALID_ARGUMENT, "takes 2 arguments");
    FAILS(anywarp_kernel_launch(kernel, launch, (void *[]){NULL, &out}, 2), INVALID_ARGUMENT, "int n");
    other = released;
    FAILS(anywarp_kernel_launch(kernel, launch, arguments, 2), INVALID_HANDLE, "int *out");
    other = (void *)&n;
    FAILS(anywarp_kernel_launch(kernel, launch, arguments, 2), INVALID_HANDLE, "not a handle");
    OK(anywarp_buffer_create(device, ANYWARP_TYPE_FLOAT32, 4, &other));
    FAILS(anywarp_kernel_launch(kernel, launch, arguments, 2), INVALID_ARGUMENT, "float32");
    other = ints(open_cpu(NULL), 1);
    FAILS(anywarp_kernel_launch(kernel, launch, arguments, 2), INVALID_ARGUMENT, "another device");

    other = out;
    const anywarp_launch shapes[] = {
        {.grid = {1}, .block = {1}},
        {.dimensions = 4, .grid = {1, 1, 1}, .block = {1, 1, 1}},
        {.dimensions = 1, .grid = {1, 2}, .block = {1}},
        {.dimensions = 2, .grid = {1, 0}, .block = {1, 1}},
    };
    for (int i = 0; i < 4; i++)
        FAILS(anywarp_kernel_launch(kernel, &shapes[i], arguments, 2), INVALID_LAUNCH, "");
    anywarp_launch folded = one_thread;
    folded.constants = (size_t[]){2};
    folded.constant_count = 1;
    FAILS(anywarp_kernel_launch(kernel, &folded, arguments, 2), INVALID_ARGUMENT, "no parameter 2");

    anywarp_kernel *none;
    anywarp_module *broken;
    anywarp_source *source;
    anywarp_device *unknown;
    FAILS(anywarp_module_kernel(module, "absent", &none), UNKNOWN_KERNEL, "the kernels are: k");
    FAILS(anywarp_module_kernel(module, "\xff", &none), INVALID_ARGUMENT, "UTF-8");
    FAILS(anywarp_device_open("abacus", NULL, &unknown), INVALID_OPTION, "abacus");
    FAILS(anywarp_source_create(0, "", 0, &source), INVALID_ARGUMENT, "ANYWARP_LANGUAGE_");
    FAILS(anywarp_source_create(1, "", SIZE_MAX, &source), INVALID_ARGUMENT, "`code`");
    FAILS(anywarp_source_from_file("absent.cu", &source), IO, "absent.cu");
    source = source_of(ANYWARP_LANGUAGE_CUDA, "\n__global__ void k() { absent(); }");
    OK(anywarp_source_set_path(source, "caf\xc3\xa9.cu"));
    FAILS(anywarp_module_load(device, source, &broken), INVALID_SOURCE, "caf\xc3\xa9.cu:2:");

    OK(anywarp_kernel_launch(kernel, launch, arguments, 2));
    OK(anywarp_device_close(device));
    FAILS(anywarp_kernel_launch(kernel, launch, arguments, 2), CLOSED, "closed");
    CHECK(int_at(out, 0) == 0);
    OK(anywarp_release(device));
    CHECK(anywarp_device_cancel(device) == ANYWARP_ERROR_INVALID_HANDLE);
}
