// So many barriers that can be skipped that the code after them cannot be copied for each.
//
// run: --kernel mix --grid 1 --block 40 -- 30 2 zeros:40
// expect: out = 858 90 115 663 148 227 414 854 285 472 551 36 584 609 850 173 667 800 987 418 966
//     36 331 717 148 227 360 854 339 472 551 991 368 663 742 281 721 908 32 526

template <int STEP> __device__ int mix_from(int value, int n, int period, int *tile)
{
    if (STEP < n && STEP % period == 0) {
        tile[threadIdx.x] = value;
        __syncthreads();
        value = (value + tile[(threadIdx.x + STEP + 1) % 40]) % 1009;
        __syncthreads();
    }
    value = (3 * value + STEP) % 1009;
    if constexpr (STEP < 47)
        return mix_from<STEP + 1>(value, n, period, tile);
    return value;
}

__global__ void mix(int n, int period, int *out)
{
    __shared__ int tile[40];
    out[threadIdx.x] = mix_from<0>(threadIdx.x, n, period, tile);
}
