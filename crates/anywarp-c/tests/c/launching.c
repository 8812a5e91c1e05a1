// Each kind of argument, globals, printing, and the lifetimes of objects.

#include "check.h"

#include <pthread.h>

static const char *const cuda =
    "struct Record { char tag; double weight; int *place; };\n"
    "__device__ int total = 5;\n"
    "struct Farewell { __device__ ~Farewell() { printf(\"total %d\\n\", total); } };\n"
    "__device__ Farewell farewell;\n"
    "template <int N> __global__ void mix(bool on, short s, Record r, int2 v, int *none, int *out) {\n"
    "    *r.place = on * N + s + r.tag + (int)r.weight + v.y + !none + EXTRA;\n"
    "    out[blockIdx.y] = __builtin_constant_p(s) + 10;\n"
    "}\n"
    "__global__ void add(int *one, int *other) { atomicAdd(one, 1); atomicAdd(other, 1); }\n"
    "#warning careful\n";

static const char *const opencl =
    "kernel void reverse(global int *values, local int *kept) {\n"
    "    size_t i = get_local_id(0);\n"
    "    kept[i] = values[i] + get_global_offset(0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    values[i] = kept[get_local_size(0) - 1 - i];\n"
    "}";

static anywarp_kernel *add;
static anywarp_buffer *pair[2];

// Threads pass the same buffers in both orders, and write to them meanwhile.
static void *adding(void *first)
{
    void *arguments[] = {first, first == &pair[0] ? &pair[1] : &pair[0]};
    for (int i = 0; i < 500; i++) {
        OK(anywarp_kernel_launch(add, &one_thread, arguments, 2));
        OK(anywarp_buffer_write(*(anywarp_buffer **)first, sizeof i, &i, sizeof i));
    }
    return NULL;
}

static void collect(void *context, bool is_warning, const char *text, size_t size)
{
    CHECK(!is_warning && size < 32);
    strncat(context, text, size);
}

int main(void)
{
    char printed[64] = "";
    anywarp_options *options;
    OK(anywarp_options_create(&options));
    OK(anywarp_options_set_print_callback(options, collect, printed));
    anywarp_device *device = open_cpu(options);
    const char *text;
    OK(anywarp_device_name(device, &text));
    CHECK(!strcmp(text, "cpu"));
    OK(anywarp_device_target(device, &text));
    CHECK(strstr(text, "x86-64-v") == text);

    anywarp_source *source = source_of(ANYWARP_LANGUAGE_CUDA, cuda);
    OK(anywarp_source_add_options(source, (const char *[]){"-D", "EXTRA=MORE"}, 2));
    OK(anywarp_source_define(source, "MORE", "1000000"));
    OK(anywarp_source_add_name_expression(source, "mix<100000>"));
    anywarp_module *module = load(device, source);
    OK(anywarp_module_warnings(module, &text));
    CHECK(strstr(text, "careful"));

    anywarp_buffer *place = ints(device, 1), *out = ints(device, 2), *none = NULL;
    struct { char tag; double weight; void *place; } record = {20, 300.5, NULL};
    OK(anywarp_buffer_address(place, &record.place));
    bool on = true;
    short s = -4000;
    int v[] = {7, 50000};
    void *arguments[] = {&on, &s, &record, v, &none, &out};
    anywarp_launch launch = {.dimensions = 2, .grid = {1, 2}, .block = {1, 1}};
    anywarp_kernel *mix = kernel_of(module, "mix<100000>");
    OK(anywarp_kernel_prepare(mix, &launch));
    OK(anywarp_kernel_launch(mix, &launch, arguments, 6));
    CHECK(int_at(place, 0) == 1146321 && int_at(out, 1) == 10);
    launch.constants = (size_t[]){1};
    launch.constant_count = 1;
    OK(anywarp_kernel_launch(mix, &launch, arguments, 6));
    CHECK(int_at(place, 0) == 1146321 && int_at(out, 1) == 11);
    OK(anywarp_kernel_warnings(mix, &text));
    CHECK(!strcmp(text, ""));

    int values[] = {0, 1, 2, 3, 4};
    size_t local = 4 * sizeof(int);
    anywarp_buffer *adopted;
    OK(anywarp_buffer_adopt(device, ANYWARP_TYPE_INT32, values + 1, local, &adopted));
    anywarp_kernel *reverse = kernel_of(load(device, source_of(ANYWARP_LANGUAGE_OPENCL, opencl)), "reverse");
    launch = (anywarp_launch){.dimensions = 1, .grid = {1}, .block = {4}, .global_offset = {10}};
    OK(anywarp_kernel_launch(reverse, &launch, (void *[]){&adopted, &local}, 2));
    CHECK(!memcmp(values, (int[]){0, 14, 13, 12, 11}, sizeof values));

    add = kernel_of(module, "add");
    pair[0] = ints(device, 2), pair[1] = ints(device, 2);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) CHECK(!pthread_create(&threads[i], NULL, adding, &pair[i % 2]));
    for (int i = 0; i < 4; i++) CHECK(!pthread_join(threads[i], NULL));
    OK(anywarp_kernel_launch(add, &one_thread, (void *[]){&pair[0], &pair[0]}, 2));
    CHECK(int_at(pair[0], 0) == 2002 && int_at(pair[1], 0) == 2000 && int_at(pair[1], 1) == 499);

    int total;
    OK(anywarp_module_read_global(module, "total", &total, sizeof total));
    total++;
    OK(anywarp_module_write_global(module, "total", &total, sizeof total));
    FAILS(anywarp_module_read_global(module, "total", &total, 2), INVALID_ARGUMENT, "has 4 bytes");

    // A kernel keeps its module and its device.
    OK(anywarp_release(device));
    OK(anywarp_release(module));
    OK(anywarp_release(mix));
    OK(anywarp_kernel_launch(add, &one_thread, (void *[]){&pair[0], &pair[1]}, 2));
    CHECK(!strcmp(printed, ""));
    OK(anywarp_release(add));
    CHECK(!strcmp(printed, "total 6\n"));
}
