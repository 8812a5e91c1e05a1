// Division by a divisor that all threads share, at multiples of it and at the ends of the range.
//
// run: --kernel divide --grid 1 --block 14 -- 49 zeros:14 zeros:14 zeros:14
// expect: quotients = -43826196 -43826196 -43826196 -2 -1 0 0 0 0 0 1 2 43826196 43826196
// expect: remainders = -44 -43 -42 0 0 -48 -1 0 1 48 0 0 42 43
// expect: magnitudes = 43826196 43826196 43826196 87652391 87652392 87652392 87652393 0 0 0 1 2
//     43826196 43826196
//
// run: --kernel divide --grid 1 --block 14 -- -3 zeros:14 zeros:14 zeros:14
// expect: quotients = 715827882 715827882 715827882 32 16 16 0 0 0 -16 -16 -32 -715827882
//     -715827882
// expect: remainders = -2 -1 0 -2 -1 0 -1 0 1 0 1 2 0 1
// expect: magnitudes = 0 0 0 0 0 0 1 0 0 0 0 0 0 0
//
// run: --kernel divide --grid 1 --block 14 -- -1 zeros:14 zeros:14 zeros:14
// expect: quotients = -2147483648 2147483647 2147483646 98 49 48 1 0 -1 -48 -49 -98 -2147483646
//     -2147483647
// expect: remainders = 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// expect: magnitudes = 0 0 0 0 0 0 1 0 0 0 0 0 0 0
//
// run: --kernel divide --grid 1 --block 14 -- 0 zeros:14 zeros:14 zeros:14
// finds: division by zero
// expect: quotients = -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1 -1
// expect: remainders = -2147483648 -2147483647 -2147483646 -98 -49 -48 -1 0 1 48 49 98 2147483646
//     2147483647
// expect: magnitudes = 4294967295 4294967295 4294967295 4294967295 4294967295 4294967295 4294967295
//     4294967295 4294967295 4294967295 4294967295 4294967295 4294967295 4294967295
//
// run: --kernel divide --grid 1 --block 14 -- 2147483647 zeros:14 zeros:14 zeros:14
// expect: quotients = -1 -1 0 0 0 0 0 0 0 0 0 0 0 1
// expect: remainders = -1 0 -2147483646 -98 -49 -48 -1 0 1 48 49 98 2147483646 0
// expect: magnitudes = 1 1 1 1 1 1 2 0 0 0 0 0 0 1
//
// run: --kernel divide --grid 1 --block 14 -- -2147483648 zeros:14 zeros:14 zeros:14
// expect: quotients = 1 0 0 0 0 0 0 0 0 0 0 0 0 0
// expect: remainders = 0 -2147483647 -2147483646 -98 -49 -48 -1 0 1 48 49 98 2147483646 2147483647
// expect: magnitudes = 1 1 1 1 1 1 1 0 0 0 0 0 0 0

__device__ const int dividends[] = {
    -2147483647 - 1, -2147483647, -2147483646, -98, -49, -48, -1, 0, 1, 48, 49, 98,
    2147483646, 2147483647,
};

__global__ void divide(int divisor, int *quotients, int *remainders, unsigned *magnitudes)
{
    int i = threadIdx.x;
    quotients[i] = dividends[i] / divisor;
    remainders[i] = dividends[i] % divisor;
    magnitudes[i] = static_cast<unsigned>(dividends[i]) / static_cast<unsigned>(divisor);
}
