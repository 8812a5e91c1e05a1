// Shuffles under a branch that whole warps take are register permutes, with no scheduler per lane.
//
// compile: x86-64-v4 256,1,1
// has: shufflevector <32 x float>
// lacks: x <32 x i32>]

__global__ void warp_sum(const float *in, float *out)
{
    float sum = in[threadIdx.x];
    for (int round = 0; round < 2; round++) {
        if (threadIdx.x < 64)
            for (int offset = 16; offset > 0; offset /= 2)
                sum += __shfl_xor_sync(0xffffffff, sum, offset);
    }
    out[threadIdx.x] = sum;
}
