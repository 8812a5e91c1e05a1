// Libraries, runtime functions, host symbols, keys and host functions.

#include "check.h"

static const char *const program =
    "extern \"C\" __device__ int from_library(int), from_runtime(int), from_host(int);\n"
    "__global__ void k(int *out) {\n"
    "    *out = from_host(from_runtime(from_library(1)));\n"
    "    printf(\"during\\n\");\n"
    "}";

static int from_host(int x) { return x + 1000; }
static int base = 40;

static anywarp_source *adding(const char *amount)
{
    const char *code = "extern \"C\" __device__ int from_runtime(int x) { return x + AMOUNT; }";
    anywarp_source *source = source_of(ANYWARP_LANGUAGE_CUDA, code);
    OK(anywarp_source_define(source, "AMOUNT", amount));
    return source;
}

int main(void)
{
    const anywarp_prototype of_int = {ANYWARP_TYPE_INT32, (anywarp_type[]){ANYWARP_TYPE_UINT32}, 1};
    const anywarp_prototype of_float = {ANYWARP_TYPE_INT32, (anywarp_type[]){ANYWARP_TYPE_FLOAT32}, 1};
    anywarp_device *device = open_cpu(NULL);
    anywarp_links *links;
    OK(anywarp_links_create(&links));
    OK(anywarp_links_add_library(links, source_of(ANYWARP_LANGUAGE_OPENCL, "int from_library(int x) { return x + 10; }")));
    const anywarp_definition definitions[] = {
        {adding("100"), ANYWARP_FAMILY_CPU, 0},
        {adding("200"), ANYWARP_FAMILY_ALL, 0},
        {adding("300"), ANYWARP_FAMILY_NVIDIA, 90},
    };
    OK(anywarp_links_add_runtime_function(links, "from_runtime", &of_int, definitions, 3));
    OK(anywarp_links_add_host_function(links, "from_host", (anywarp_function)from_host));
    FAILS(anywarp_links_add_runtime_function(links, "f", &of_int, &(anywarp_definition){0}, 1),
          INVALID_HANDLE, "definitions[0].source");

    anywarp_module *module;
    OK(anywarp_module_lookup(device, "k\0a", 3, links, &module));
    CHECK(module == NULL);
    anywarp_source *source = source_of(ANYWARP_LANGUAGE_CUDA, program);
    OK(anywarp_source_link(source, links));
    OK(anywarp_source_set_key(source, "k\0a", 3));
    OK(anywarp_module_unload(load(device, source)));
    OK(anywarp_module_lookup(device, "k\0b", 3, links, &module));
    CHECK(module == NULL);
    OK(anywarp_module_lookup(device, "k\0a", 3, NULL, &module));
    CHECK(module == NULL);
    OK(anywarp_module_lookup(device, "k\0a", 3, links, &module));

    anywarp_buffer *out = ints(device, 1);
    printf("before\n");
    OK(anywarp_kernel_launch(kernel_of(module, "k"), &one_thread, (void *[]){&out}, 1));
    printf("after\n");
    CHECK(int_at(out, 0) == 1111);

    OK(anywarp_links_create(&links));
    OK(anywarp_links_add_host_variable(links, "base", &base));
    source = source_of(ANYWARP_LANGUAGE_C, "extern int base; int above(int x) { return base + x; }");
    OK(anywarp_source_link(source, links));
    module = load(device, source);
    anywarp_function above;
    FAILS(anywarp_module_function(module, "above", &of_float, &above), INVALID_ARGUMENT, "float32");
    FAILS(anywarp_module_function(module, "below", NULL, &above), UNKNOWN_SYMBOL, "above");
    OK(anywarp_module_function(module, "above", &of_int, &above));
    CHECK(((int (*)(int))above)(2) == 42);
}
