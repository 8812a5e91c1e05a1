// A warp that spans rows moves one vector per row.
//
// compile: x86-64-v4 16,16,1
// has: load <16 x float>
// lacks: insertelement <4 x float>
//
// compile: x86-64-v3 8,8,1
// has: load <8 x float>
// lacks: insertelement <4 x float>

__global__ void rows(int width, const float *in, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[y * width + x] = in[(y + 1) * width + x];
}
