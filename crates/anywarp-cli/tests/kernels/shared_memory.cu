// Static and dynamic shared memory do not overlap, each block has its own, and all `extern` arrays
// start at the same place.
//
// run: --kernel both --grid 6 --block 35 --shared 140 -- zeros:6
// expect: out = 3081420 3242700 3403980 3565260 3726540 3887820
//
// run: --kernel large --grid 1 --block 4 --shared 60000 -- 15000 zeros:4
// skip: metal: it has 32 KiB of shared memory
// expect: out = 14996..14999
//
// run: --kernel large --grid 1 --block 4 --shared 200000 -- 50000 zeros:4
// skip: nvidia: most of its GPUs have less shared memory
// skip: amd: it has 64 KiB of shared memory
// skip: metal: it has 32 KiB of shared memory
// expect: out = 49996..49999
//
// run: --kernel generic --grid 1 --block 7 -- zeros:7
// expect: out = 523 163 127 523 163 127 523
//
// run: --kernel large --grid 1 --block 4 --shared 99999999 -- 4 zeros:4
// error: shared memory

extern __shared__ int words[];

__device__ int low_byte(int index)
{
    extern __shared__ unsigned char bytes[];
    return bytes[4 * index];
}

__global__ void both(int *out)
{
    __shared__ char flags[35];
    __shared__ long long wide[35];
    int i = threadIdx.x;
    flags[i] = i % 2;
    wide[i] = (long long)i << 32;
    words[i] = 256 * blockIdx.x + i;
    __syncthreads();
    int other = blockDim.x - 1 - i;
    int sum = 10000 * flags[other] + words[other] + low_byte(other) + int(wide[other] >> 32);
    atomicAdd(&out[blockIdx.x], (i + 1) * sum);
}

__global__ void large(int count, int *out)
{
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        words[i] = i;
    __syncthreads();
    out[threadIdx.x] = words[count - 4 + threadIdx.x];
}

// One pointer leads into shared, global or private memory, depending on the lane.
__global__ void generic(int *out)
{
    __shared__ int slots[32];
    int i = threadIdx.x, own = 1;
    slots[i] = 2;
    out[i] = 3;
    int *target = i % 3 == 0 ? &own : i % 3 == 1 ? &slots[i] : &out[i];
    *target += 4;
    out[i] += 100 * own + 10 * slots[i];
}
