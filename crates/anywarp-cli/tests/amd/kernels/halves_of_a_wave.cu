// Two warps that share a wave of 64 lanes stay apart, even when they take different branches.
//
// run: --kernel votes --grid 1 --block 80 -- zeros:3 zeros:3 zeros:3
// expect: ballots = 1227133513 2454267026 18724
// expect: active = 4294967295 4294967295 65535
// expect: first = 0 32 64
//
// run: --kernel diverging --grid 1 --block 64 -- zeros:64
// expect: out = 1..31 31 32 32..62
//
// run: --kernel edges --grid 1 --block 64 -- zeros:64 zeros:64
// expect: up = 0..30 0 32..62 32
// expect: down = 31 1..31 63 33..63
//
// run: --kernel barriers --grid 1 --block 64 -- zeros:64
// expect: out = 132..163 0..31
//
// run: --kernel leaving --grid 1 --block 64 -- zeros:64
// expect: out = 32..63 -1*32
//
// run: --kernel uneven_loops --grid 1 --block 64 -- 2 zeros:64
// expect: out = 6*32 3*32
//
// run: --kernel lock_by_warp --grid 2 --block 128 -- zeros:1 zeros:1
// expect: total = 3968

constexpr unsigned ALL = 0xffffffff;

__global__ void votes(unsigned *ballots, unsigned *active, int *first)
{
    unsigned everyone = threadIdx.x < 64 ? ALL : 0xffff;
    unsigned thirds = __ballot_sync(everyone, threadIdx.x % 3 == 0);
    unsigned present = __ballot_sync(everyone, true);
    int lowest = __shfl_sync(everyone, threadIdx.x, 0);
    if (threadIdx.x % 32 == 5) {
        ballots[threadIdx.x / 32] = thirds;
        active[threadIdx.x / 32] = present;
        first[threadIdx.x / 32] = lowest;
    }
}

__global__ void diverging(int *out)
{
    int i = threadIdx.x;
    if (i < 32)
        out[i] = __shfl_down_sync(ALL, i, 1);
    else
        out[i] = __shfl_up_sync(ALL, i, 1);
}

__global__ void edges(int *up, int *down)
{
    up[threadIdx.x] = __shfl_up_sync(ALL, threadIdx.x, 31);
    down[threadIdx.x] = __shfl_down_sync(ALL, threadIdx.x, 31);
}

__global__ void barriers(int *out)
{
    __shared__ int slots[64];
    int i = threadIdx.x;
    if (i / 32 == 0) {
        slots[i] = i;
        __syncthreads();
        out[i] = slots[i + 32];
    } else {
        slots[i] = 100 + i;
        __syncthreads();
        out[i] = slots[i - 32];
    }
}

// A barrier waits for the threads that return, and for what they write first.
__global__ void leaving(int *out)
{
    __shared__ volatile int slots[64];
    int i = threadIdx.x;
    if (i < 32) {
        __syncthreads();
        out[i] = slots[i + 32];
    }
    slots[i] = i;
    if (i >= 32)
        out[i] = -1;
}

// Both warps pass four barriers, in loops of different shapes, and each reads the other's last count.
__global__ void uneven_loops(int two, int *out)
{
    __shared__ int counts[4][2];
    int warp = threadIdx.x / 32, passed = 0, seen = 0;
    for (int outer = 0; outer < (warp ? two : 1); outer++)
        for (int inner = 0; inner < (warp ? two : 2 * two); inner++) {
            counts[passed][warp] = passed << warp;
            __syncthreads();
            seen = counts[passed++][1 - warp];
        }
    out[threadIdx.x] = seen;
}

__global__ void lock_by_warp(int *lock, volatile int *total)
{
    int sum = threadIdx.x % 32;
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(ALL, sum, distance);
    if (threadIdx.x % 32 == 0) {
        while (atomicCAS(lock, 0, 1) != 0) {
        }
        __threadfence();
        *total = *total + sum;
        __threadfence();
        atomicExch(lock, 0);
    }
}
