// CUDA's vectors are aggregates with CUDA's alignments.
//
// run: --kernel wide --grid 1 --block 2 -- '{1,2,3,4}' zeros:8
// expect: out = 1.0 2.0 3.0 4.0 2.0 2.0 3.0 8.0

#define LAYOUT(Type, size, alignment) static_assert(sizeof(Type) == size && alignof(Type) == alignment)
LAYOUT(char2, 2, 2);
LAYOUT(char3, 3, 1);
LAYOUT(uchar4, 4, 4);
LAYOUT(short3, 6, 2);
LAYOUT(short4, 8, 8);
LAYOUT(float3, 12, 4);
LAYOUT(float4, 16, 16);
LAYOUT(long1, 8, 8);
LAYOUT(double2, 16, 16);
LAYOUT(double3, 24, 8);
LAYOUT(double4, 32, 16);
LAYOUT(long4_16a, 32, 16);
LAYOUT(ulonglong4_32a, 32, 32);
LAYOUT(dim3, 12, 4);

// As a program does that finds itself under CUDA 12.
using double4_16a = double4;

__global__ void wide(int4 given, float4 *out)
{
    auto [x, y, z, w] = given;
    longlong4_32a both = make_longlong4_32a(x + threadIdx.x, y, z, w << threadIdx.x);
    out[threadIdx.x] = make_float4(both.x, both.y, both.z, both.w);
}
