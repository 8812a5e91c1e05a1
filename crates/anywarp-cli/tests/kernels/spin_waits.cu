// A loop that waits on an atomic or volatile value lets the block's other lanes and warps run, and
// a block may wait for a lower one.
//
// run: --kernel downwards --grid 1 --block 70 -- zeros:70
// expect: order = 931..1000
//
// run: --kernel mutex --grid 4 --block 50 -- zeros:1 zeros:1
// expect: lock = 0
// expect: total = 4900
//
// run: --kernel ping_pong --grid 1 --block 64 -- 1 zeros:1
// expect: ball = 20
//
// run: --kernel ping_pong --grid 1 --block 64 -- 63 zeros:1
// expect: ball = 20
//
// run: --kernel chained_blocks --grid 500 --block 40 -- zeros:500
// expect: prefix = 1..500

// Each thread waits for the one above it, so no fixed order of lanes or warps gets through.
__global__ void downwards(int *order)
{
    __shared__ volatile int turn;
    if (threadIdx.x == 0)
        turn = blockDim.x - 1;
    __syncthreads();
    while (turn != threadIdx.x) {
    }
    order[threadIdx.x] = threadIdx.x + 1 < blockDim.x ? order[threadIdx.x + 1] - 1 : 1000;
    __threadfence_block();
    turn = threadIdx.x - 1;
}

__global__ void mutex(int *lock, volatile int *total)
{
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
    *total = *total + threadIdx.x;
    __threadfence();
    atomicExch(lock, 0);
}

__device__ __noinline__ void await(int *flag, int value)
{
    while (atomicAdd(flag, 0) != value) {
    }
}

__global__ void ping_pong(int partner, int *ball)
{
    if (threadIdx.x != 0 && threadIdx.x != partner)
        return;
    for (int turn = threadIdx.x == 0; turn < 20; turn += 2) {
        await(ball, turn);
        atomicExch(ball, turn + 1);
    }
}

__global__ void chained_blocks(volatile int *prefix)
{
    __shared__ int before;
    if (threadIdx.x == 0) {
        while (blockIdx.x > 0 && prefix[blockIdx.x - 1] == 0) {
        }
        before = blockIdx.x > 0 ? prefix[blockIdx.x - 1] : 0;
    }
    __syncthreads();
    if (threadIdx.x == blockDim.x - 1)
        prefix[blockIdx.x] = before + 1;
}
