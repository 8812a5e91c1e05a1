// Signed arithmetic wraps, whether or not its operands are known early.
//
// run: --kernel hashes --grid 1 --block 4 -- zeros:4 zeros:4
// expect: digits = 90 61 16 29
// expect: negative = 1*4

__global__ void hashes(int *digits, int *negative)
{
    int i = threadIdx.x;
    int x = (i + 1) * 1103515245 + 12345;
    if (x < 0)
        x = -x;
    digits[i] = x % 100;

    int y = blockDim.x;
    for (int step = 0; step < 3; step++)
        y = y * 1103515245 + 12345;
    negative[i] = y < 0;
}
