// Blocks narrower than a warp run in runs along the grid's rows. Every thread must still run once, with
// its own indices, where runs end at a row's end, at their own limit, or with a partial warp.
//
// run: --kernel visit --grid 3,2,2 --block 8,4,2 -- zeros:768
// expect: visits = 1*768
//
// run: --kernel visit --grid 37,2 --block 16,3 -- zeros:3552
// expect: visits = 1*3552
//
// run: --kernel visit --grid 1,5 --block 5,7 -- zeros:175
// expect: visits = 1*175

__global__ void visit(int *visits)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    visits[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x]++;
}
