// The clock advances, so a loop that waits for it ends.
//
// run: --kernel delay --grid 1 --block 2 -- zeros:2
// skip: metal: it has no clock
// skip: amd: the interpreter of its instructions has no clock
// expect: out = 1 1

__global__ void delay(int *out)
{
    long long start = clock64();
    clock_t coarse = clock();
    while (clock64() - start < 100)
        __nanosleep(10);
    out[threadIdx.x] = unsigned(clock() - coarse) >= 50;
}
