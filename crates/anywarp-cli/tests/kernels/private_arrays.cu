// Each thread has its own arrays, indexed at run time, passed by pointer and kept across barriers.
//
// run: --kernel sorted --grid 1 --block 40 -- zeros:40
// expect: out = 26 229 529 1124 1828 2530 2428 1821 2828 127 330 630 1225 1929 2229 2529 1922 2929
//     228 230 629 1326 2030 2330 2630 2023 3030 329 127 730 1427 1726 2229 1729 2124 2828 430 228
//     421 1528
//
// run: --kernel large --grid 2 --block 1024 -- 3 zeros:1
// expect: total = 4190216
//
// run: --kernel mixed_widths --grid 1 --block 12 -- zeros:12
// expect: out = 50462992 50467072 51511552 318898432 117835028 117839108 118883588 386270468
//     185207064 185211144 186255624 453642504

__device__ __noinline__ void sort(int *values, int count)
{
    for (int i = 1; i < count; i++) {
        int moving = values[i], at = i;
        for (; at > 0 && values[at - 1] > moving; at--)
            values[at] = values[at - 1];
        values[at] = moving;
    }
}

__global__ void sorted(int *out)
{
    int i = threadIdx.x, values[9];
    for (int k = 0; k < 9; k++)
        values[k] = (i * 7 + k * k * 13) % 31;
    sort(values, 9);
    out[i] = values[i % 9] * 100 + values[8];
}

// 1,024 threads with 16 KiB each hold more than a worker's stack does.
__global__ void large(int step, unsigned *total)
{
    unsigned values[4096];
    for (int k = 0; k < 4096; k++)
        values[k * step % 4096] = k + threadIdx.x;
    __syncthreads();
    atomicAdd(total, values[threadIdx.x * step % 4096] * (threadIdx.x % 5));
}

__global__ void mixed_widths(unsigned *out)
{
    unsigned words[3] = {0x03020100, 0x07060504, 0x0b0a0908};
    unsigned char *bytes = reinterpret_cast<unsigned char *>(words);
    int i = threadIdx.x;
    bytes[i] += 0x10;
    out[i] = words[i / 4];
}
