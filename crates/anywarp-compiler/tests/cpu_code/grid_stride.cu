// A loop that strides by the grid stays in vectors although it gathers, and fetches for the next warp.
// Its wide division is done in doubles.
//
// compile: x86-64-v3 256,1,1
// has: store <32 x float>
// has: @llvm.prefetch
// has: fmul <32 x double>

__global__ void take(size_t n, size_t repeats, const int *places, const float *in, float *out)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        out[i] = in[places[i / repeats]];
}
