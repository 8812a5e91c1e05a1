// A loop that ends with a barrier, which some blocks skip, and which in `some_warps` only one warp runs.
//
// run: --kernel rotate --grid 3 --block 64 -- zeros:192
// expect: out = 0..63 1..63 0 2..63 0 1
//
// run: --kernel some_warps --grid 1 --block 64 -- 2 zeros:64
// finds: reach this barrier
// expect: out = 0*32 2*32
// skip: nvidia,amd,metal: its warps wait at different barriers

__global__ void rotate(int *out)
{
    __shared__ int ring[64];
    int t = threadIdx.x, value = t;
    for (int turn = 0; turn < blockIdx.x; turn++) {
        ring[t] = value;
        __syncthreads();
        value = ring[(t + 1) % 64];
        __syncthreads();
    }
    out[blockIdx.x * 64 + t] = value;
}

__global__ void some_warps(int turns, int *out)
{
    __shared__ int latest;
    if (threadIdx.x < 32) {
        for (int turn = 1; turn <= turns; turn++) {
            if (turn == 1)
                latest = 2;
            __syncthreads();
        }
    } else {
        __syncthreads();
        out[threadIdx.x] = latest;
    }
}
