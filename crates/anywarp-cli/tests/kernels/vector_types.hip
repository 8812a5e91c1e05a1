// HIP's vectors have constructors, operators and indices.
//
// run: --kernel operators --grid 1 --block 1 -- '{1,2,3}' zeros:12 zeros:4
// expect: out = 3 5 7 -1 0 1 2 3 4 5 6 7
// expect: tests = 1 0 1 1
//
// run: --kernel own --grid 1 --block 1 -- '[1.0, 2.0, 3.0, 4.0]'
// expect: pairs = -5.0 10.0 1.5 2.0

static_assert(sizeof(float3) == 12 && alignof(float3) == 4);
static_assert(alignof(char4) == 4 && alignof(float4) == 16 && alignof(double4) == 32);
static_assert(__is_same(uint2, HIP_vector_type<unsigned, 2>) && __is_trivial(uint2));
static_assert(make_int2(1, 2).y == 2);

template <class T, unsigned n> __device__ T last(HIP_vector_type<T, n> v) { return v[n - 1]; }

__global__ void operators(int3 v, int3 *out, int *tests)
{
    out[0] = 2 * v + 1;
    out[1] = -(int3(2) - v);
    int3 w = v;
    ++w;
    out[2] = w++;
    out[3] = (w <<= 1) - v;
    tests[0] = v == int3{1, 2, 3.5};
    tests[1] = v == 1;
    tests[2] = last(v) == 3;
    tests[3] = make_int4(4, 3, 2, 1).data[3];
}

// A program's own operator is preferred.
__device__ float2 operator*(float2 a, float2 b)
{
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

__global__ void own(float2 *pairs)
{
    pairs[0] = pairs[0] * pairs[1];
    pairs[1] /= 2;
}
