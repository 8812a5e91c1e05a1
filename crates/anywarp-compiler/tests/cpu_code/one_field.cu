// A masked store of one field fills the gaps with copies. With poison there, LLVM cannot select some
// of the shuffles.
//
// compile: x86-64-v4 32,1,1
// has: float> poison, <64 x i32> <i32 0, i32 0, i32 1, i32 1, i32 2, i32 2,
// lacks: <i32 0, i32 32, i32 1, i32 33,

__global__ void first_of_pair(float2 *out, const float *in)
{
    if (in[threadIdx.x] > 0)
        out[threadIdx.x].x = in[threadIdx.x];
}
