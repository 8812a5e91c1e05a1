// The side of a branch that is said to be rare runs for one lane after another.
//
// run: --kernel scramble --grid 1 --block 36 -- zeros:36
// expect: out = 0 1 2 30125 4 5 6 7 7680 9 10 11 12 21856 14 15 16 17
//     19534 19 20 21 22 6501 24 25 26 27 42317 29 30 31 32 1639 34 35

__global__ void scramble(unsigned *out)
{
    unsigned value = threadIdx.x;
    if (__builtin_expect(threadIdx.x % 5 == 3, 0)) {
        for (int round = 0; round < threadIdx.x; round++) {
#pragma unroll
            for (int step = 1; step <= 12; step++)
                value = ((value * 31 + step) ^ value >> 3) & 0xffff;
        }
    }
    out[threadIdx.x] = value;
}
