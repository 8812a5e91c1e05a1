// A failed assertion ends the launch with its text, line, block and thread, while other threads wait
// at a barrier. What was printed before it still arrives.
//
// run: --kernel checked --grid 3 --block 8,5 -- -1 zeros:1
// expect: out = 120
//
// run: --kernel checked --grid 3 --block 8,5 -- 117 zeros:1
// prints: about to fail
// error: assertions.cu:21: kernel `checked` failed the assertion `i != culprit`
// error: block (2,0,0), thread (5,4,0)
//
// run: --kernel checked --grid 3 --block 8,5 -D NDEBUG -- 117 zeros:1
// prints: about to fail
// expect: out = 120

__global__ void checked(int culprit, int *out)
{
    int i = blockIdx.x * 40 + threadIdx.y * 8 + threadIdx.x;
    if (i == culprit)
        printf("about to fail\n");
    assert(i != culprit);
    __syncthreads();
    atomicAdd(out, 1);
}
