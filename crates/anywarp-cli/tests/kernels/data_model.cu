// The data model and the macros that CUDA source sees.
//
// run: --kernel model --grid 1 --block 1 --std c++20 -- zeros:8
// skip: nvidia: __CUDA_ARCH__ is the GPU's own
// expect: out = 8*3 -56 32 890 0 2020
//
// run: --kernel model --grid 1 --block 1 --cuda-arch 750 -- zeros:8
// expect: out = 8*3 -56 32 750 0 2017

__global__ void model(int *out)
{
    out[0] = sizeof(long);
    out[1] = sizeof(size_t);
    out[2] = sizeof(void *);
    out[3] = static_cast<char>(200);
    out[4] = warpSize;
    out[5] = __CUDA_ARCH__;
#ifdef __HIP__
    out[6] = 1;
#endif
    out[7] = __cplusplus / 100;
}
