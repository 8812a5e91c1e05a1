// A decoupled look-back scan: each block publishes its sum, and a warp adds up those before it.
// The kernels differ in how they spell the waiting. tests/cli/progress.rs runs them on long inputs.
//
// run: --kernel by_volatile --grid 3 --block 64 --cuda-arch 800 -- zeros:4 zeros:192
// skip: metal: it has no 64-bit atomics, and a block may not wait for another
// expect: out = 1..192
//
// run: --kernel by_atomics --grid 3 --block 64 --cuda-arch 800 -- zeros:4 zeros:192
// skip: metal: it has no 64-bit atomics, and a block may not wait for another
// expect: out = 1..192
//
// run: --kernel by_ptx --grid 3 --block 64 --cuda-arch 800 -- zeros:4 zeros:192
// skip: metal: it has no 64-bit atomics, and a block may not wait for another
// expect: out = 1..192
//
// run: --kernel by_hints --grid 3 --block 64 --cuda-arch 800 -- zeros:4 zeros:192
// skip: metal: it has no 64-bit atomics, and a block may not wait for another
// expect: out = 1..192

typedef unsigned long long Word;

// The low half of a tile's word. The high half is its value.
enum { Empty, Aggregate, Prefix };

template <class Load, class Store>
__device__ void scan(unsigned tile, Word *tiles, int *out, Load load, Store store)
{
    __shared__ int sums[32], before;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int *own = out + tile * blockDim.x + threadIdx.x;
    int value = *own + 1;
    for (int distance = 1; distance < 32; distance *= 2) {
        int other = __shfl_up_sync(~0u, value, distance);
        value += lane >= distance ? other : 0;
    }
    if (lane == 31)
        sums[warp] = value;
    __syncthreads();
    if (warp == 0) {
        int total = __reduce_add_sync(~0u, lane < blockDim.x / 32 ? sums[lane] : 0), found = 0;
        if (lane == 0)
            store(tiles + tile, Word(total) << 32 | Aggregate);
        for (int other = tile - 1 - lane;; other -= 32) {
            Word word;
            do
                word = other < 0 ? Prefix : load(tiles + other);
            while (__any_sync(~0u, unsigned(word) == Empty));
            unsigned complete = __ballot_sync(~0u, unsigned(word) == Prefix);
            bool counts = complete == 0 || lane < __ffs(complete);
            found += __reduce_add_sync(~0u, counts ? int(word >> 32) : 0);
            if (complete != 0)
                break;
        }
        if (lane == 0) {
            store(tiles + tile, Word(found + total) << 32 | Prefix);
            before = found;
        }
    }
    __syncthreads();
    for (int i = 0; i < warp; i++)
        value += sums[i];
    *own = before + value;
}

// Numbers the tiles in the order in which their blocks start.
__device__ unsigned next_tile(Word *tiles)
{
    __shared__ unsigned tile;
    if (threadIdx.x == 0)
        tile = atomicAdd(tiles + gridDim.x, 1);
    __syncthreads();
    return tile;
}

__global__ void by_volatile(Word *tiles, int *out)
{
    scan(blockIdx.x, tiles, out, [](volatile Word *p) -> Word { return *p; },
         [](volatile Word *p, Word word) { *p = word; });
}

__global__ void by_atomics(Word *tiles, int *out)
{
    scan(next_tile(tiles), tiles, out, [](Word *p) { return __nanosleep(20), atomicOr(p, 0); },
         [](Word *p, Word word) { __threadfence(), atomicExch(p, word); });
}

__global__ void by_ptx(Word *tiles, int *out)
{
    auto load = [](Word *p) {
        unsigned flag, value;
        asm volatile("ld.acquire.gpu.v2.u32 {%0, %1}, [%2];"
                     : "=r"(flag), "=r"(value) : "l"(p) : "memory");
        return Word(value) << 32 | flag;
    };
    auto store = [](Word *p, Word word) {
        asm volatile("st.release.gpu.v2.u32 [%0], {%1, %2};"
                     :: "l"(p), "r"(unsigned(word)), "r"(unsigned(word >> 32)) : "memory");
    };
    scan(blockIdx.x, tiles, out, load, store);
}

__global__ void by_hints(Word *tiles, int *out)
{
    scan(next_tile(tiles), tiles, out, [](Word *p) { return __ldcg(p); },
         [](Word *p, Word word) { __stcg(p, word); });
}
