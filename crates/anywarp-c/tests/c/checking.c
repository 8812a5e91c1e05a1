// A checked launch reports a store past adopted memory, and does not make it.

#include "check.h"

int main(void)
{
    anywarp_options *options;
    OK(anywarp_options_create(&options));
    OK(anywarp_options_set_check(options, true));
    anywarp_device *device = open_cpu(options);
    const char *code = "__global__ void fill(int *out) {\n out[threadIdx.x] = 7;\n}";
    anywarp_kernel *fill = kernel_of(load(device, source_of(ANYWARP_LANGUAGE_CUDA, code)), "fill");

    int values[3] = {0};
    anywarp_buffer *out;
    OK(anywarp_buffer_adopt(device, ANYWARP_TYPE_INT32, values, 2 * sizeof(int), &out));
    anywarp_launch launch = {.dimensions = 1, .grid = {1}, .block = {3}};
    FAILS(anywarp_kernel_launch(fill, &launch, (void *[]){&out}, 1), CHECK, "source.cu:2:");
    CHECK(values[2] == 0);
    launch.block[0] = 2;
    OK(anywarp_kernel_launch(fill, &launch, (void *[]){&out}, 1));
    CHECK(values[1] == 7);
}
