// A store of one field fills the gaps with copies. LLVM cannot select some shuffles with poison there.
//
// compile: x86-64-v4 32,1,1
// has: <i32 0, i32 0, i32 1, i32 1,
// lacks: <i32 0, i32 poison, i32 1, i32 poison,
// lacks: <i32 0, i32 32, i32 1, i32 33,

__global__ void first_of_pair(float2 *out, const float *in)
{
    out[threadIdx.x].x = in[threadIdx.x];
}
