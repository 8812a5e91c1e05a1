// A template is instantiated by its name on the command line, however that is spelled.
//
// run: --kernel 'maths::sum<float, 64>' --grid 1 --block 64 -- zeros:1
// expect: out = 2016.0
//
// run: --kernel '&maths::sum<Count,2*WIDTH>' --grid 1 --block 8 -- zeros:1
// expect: out = 28
//
// run: --kernel 'apply<Twice<int> >' --grid 1 --block 2 -- [3,4]
// expect: data = 6 8
//
// run: --kernel 'maths::sum<float>' --grid 1 --block 1 -- zeros:1
// error: <name expression>:1
//
// run: --kernel 'helper<int>' --grid 1 --block 1 -- zeros:1
// error: `helper<int>` names no kernel

#define WIDTH 4
typedef unsigned Count;

namespace maths {
template <class T, int N> __global__ void sum(T *out)
{
    __shared__ T parts[N];
    parts[threadIdx.x] = threadIdx.x;
    __syncthreads();
    for (int i = 0; i < N && threadIdx.x == 0; i++)
        *out += parts[i];
}
} // namespace maths

template <class T> __host__ __device__ T helper(T x) { return 2 * x; }
template <class T> struct Twice {
    __device__ T operator()(T x) { return helper(x); }
};
template <class F> static __global__ void apply(int *data) { data[threadIdx.x] = F()(data[threadIdx.x]); }
// The file ends in a comment, with no line end.