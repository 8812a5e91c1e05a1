// A divergent loop that mostly gathers, and so runs one lane at a time, with two ways out.
//
// run: --kernel chase --grid 1 --block 40 -- zeros:41 zeros:40 6
// expect: out = 0 32 16 8 -302 0 37 35 33 9 0 18 -100 -5 -105 0 12 -201 18 12 0 -102 12 -3 -304 0
//     -501 27 -2 22 0 17 -405 -1 -305 0 36 33 0 31

__global__ void chase(int *next, int *out, int floor)
{
    int i = threadIdx.x;
    for (int k = i; k < 41; k += blockDim.x)
        next[k] = (7 * k + 3) % 41;
    __syncthreads();
    if (i % 5 == 0)
        return;
    int at = i;
    for (int step = 0; step < i % 9; step++) {
        at = next[next[at]];
        if (at < floor) {
            out[i] = -100 * step - at;
            return;
        }
    }
    out[i] = at;
}
