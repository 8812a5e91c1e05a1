// An assertion fails for the thread that breaks it, and never for a lane that is not running.
//
// run: --kernel rows --grid 1 --block 4 -- [0,2,2,5,6] [3,1,0,2,2,1] 4 [10,20,30,40] zeros:4
// expect: sums = 60 0 70 20
//
// run: --kernel rows --grid 1 --block 4 -- [0,2,2,5,6] [3,1,0,2,9,1] 4 [10,20,30,40] zeros:4
// error: failed the assertion `column < n`
// error: thread (2,0,0)
//
// run: --kernel narrow --grid 1 --block 8,8 -- 5 61 zeros:64
// expect: out = 1*5 0*3 1*5 0*3 1*5 0*3 1*5 0*3 1*5 0*3 1*5 0*3 1*5 0*3 1*5 0*3
//
// run: --kernel narrow --grid 1 --block 8,8 -- 5 60 zeros:64
// error: thread (4,7,0)

__global__ void rows(const int *starts, const int *columns, int n, const int *x, int *sums)
{
    int sum = 0;
    for (int at = starts[threadIdx.x]; at < starts[threadIdx.x + 1]; at++) {
        int column = columns[at];
        assert(column < n);
        sum += x[column];
    }
    sums[threadIdx.x] = sum;
}

__global__ void narrow(int width, int length, int *out)
{
    int i = threadIdx.y * 8 + threadIdx.x;
    if (threadIdx.x < width) {
        assert(i < length);
        out[i] = 1;
    }
}
