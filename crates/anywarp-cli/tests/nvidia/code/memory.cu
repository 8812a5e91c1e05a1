// Parameters are read in place, and loads are as wide and as cached as is sound.
//
// compile: --target sm_90 --kernel by_value
// has: ld.param
// lacks: .local
//
// compile: --target sm_90 --kernel copy
// has: ld.global.v4.b32
// has: st.global.v4.b32
// lacks: .nc
//
// compile: --target sm_90 --kernel read_only
// has: ld.global.nc.v4.b32
// has: barrier.sync 0
//
// compile: --target sm_90 --kernel tables
// lacks: .const
// lacks: .local
//
// compile: --target sm_90 --kernel too_much_shared
// error: memory.cu:53
// error: 49156 bytes of static shared memory
//
// compile: --target sm_90 --kernel large
// error: `sm_90+ptx81`
//
// compile: --target sm_90+ptx81 --kernel large
// has: .b8 large_param_0[8000]

extern "C" {
struct Filter {
    int count;
    float weights[60];
};
__device__ float weight(const Filter &filter, int at) { return filter.weights[at % filter.count]; }
__global__ void by_value(Filter filter, float *out) { out[threadIdx.x] = weight(filter, threadIdx.x); }

__global__ void copy(const float4 *in, float4 *out) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void read_only(const float4 *__restrict__ in, float *__restrict__ out)
{
    float4 value = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = value.x + value.y + value.z + value.w;
}

// The first is in the module's state, and the second is too large for PTX's constant bank.
__constant__ int settings[8];
__constant__ const int table[20000] = {1, 2, 3};
__global__ void tables(int *out) { *out = settings[threadIdx.x] + table[*out]; }

// One word more than 48 KiB.
__global__ void too_much_shared(int *out)
{
    __shared__ int words[12289];
    words[threadIdx.x] = *out;
    __syncthreads();
    *out = words[out[1]];
}

struct Large {
    int words[2000];
};
__global__ void large(Large given, int *out) { *out = given.words[threadIdx.x]; }
}
