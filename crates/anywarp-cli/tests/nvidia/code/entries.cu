// A plain kernel keeps its name and its parameters, so that any loader can launch it.
//
// compile: --target sm_90 --kernel plain
// has: .version 7.8 .target sm_90 .address_size 64
// has: .visible .entry plain( .param .u32 plain_param_0, .param .u64 .ptr .align 1 plain_param_1 ) {
//
// compile: --target sm_100f+ptx90 --kernel scaled<3>
// has: .version 9.0 .target sm_100f
// has: .entry _Z6scaledILi3EEvPi(
//
// compile: --target sm_90 --kernel bounded
// has: .maxntid 128
// has: .minnctapersm 4
//
// compile: --target sm_90 --kernel plain --block 32,4
// has: .reqntid 32, 4, 1
// lacks: %ntid
//
// compile: --target sm_90 --kernel checked
// has: .param .align 8 .b8 checked_param_1[32]
// has: exit;
// lacks: trap
//
// compile: --target sm_90
// has: .entry $gr$c3$b6$c3$9fe(
// has: .entry $WARP_SZ(

extern "C" __global__ void plain(int n, int *out) { out[threadIdx.x] = n * blockDim.x; }

template <int factor> __global__ void scaled(int *out) { *out *= factor; }
template __global__ void scaled<3>(int *);

__global__ void __launch_bounds__(128, 4) bounded(int *out) { out[threadIdx.x] = 1; }

extern "C" __global__ void checked(int n) { assert(n > 0); }

__device__ int zähle(int n) { return n < 2 ? n : zähle(n - 1) + zähle(n - 2); }
extern "C" __global__ void größe(int *out) { *out = zähle(*out); }
extern "C" __global__ void WARP_SZ() {}
