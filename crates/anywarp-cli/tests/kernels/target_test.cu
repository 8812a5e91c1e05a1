// The target test is folded before validation, so a dead branch may hold another vendor's code. What
// is left and cannot be compiled is reported all at once, with the calls that lead to it.
//
// run: --kernel portable --grid 1 --block 3 -- zeros:3
// expect: out = 10..12
//
// run: --kernel stuck --grid 1 --block 1 -- zeros:1
// skip: nvidia: it has the instruction
// error: target_test.cu:19
// error: `on_nvidia`
// error: target_test.cu:34
// error: `missing`

__device__ int missing();

__device__ int on_nvidia()
{
    int id;
    asm("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
}

__global__ void portable(int *out)
{
    if (__anywarp_target_is(__ANYWARP_NVIDIA, 0))
        out[threadIdx.x] = on_nvidia() < 0 ? 0 : 10 + threadIdx.x;
    else if (__anywarp_target_is(__ANYWARP_CPU, 0) || __anywarp_target_is(__ANYWARP_AMD, 0) ||
             __anywarp_target_is(__ANYWARP_METAL, 0))
        out[threadIdx.x] = 10 + threadIdx.x;
}

__global__ void stuck(int *out)
{
    *out = on_nvidia() + missing();
}
