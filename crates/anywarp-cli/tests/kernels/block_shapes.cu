// Every thread of every block runs once, with its own indices, whatever the shape.
//
// run: --kernel indices --grid 3,1,1 --block 1,1,1 -- zeros:3
// expect: sums = 0 1009 2018
//
// run: --kernel indices --grid 2,1,1 --block 33,1,1 -- zeros:2
// expect: sums = 11968 578017
//
// run: --kernel indices --grid 2,1,1 --block 1024,1,1 -- zeros:2
// expect: sums = 357913600 887436800
//
// run: --kernel indices --grid 2,3,2 --block 5,7,3 -- zeros:12
// expect: sums = 1516270 7131355 12662965 18278050 23809660 29424745 18216835 23831920 29363530
//     34978615 40510225 46125310
//
// run: --kernel indices --grid 1,2,1 --block 1,1,64 -- zeros:2
// expect: sums = 8823360 12989600
//
// run: --kernel indices --grid 2,2,1 --block 16,63,1 -- zeros:4
// expect: sums = 784446936 1297559760 1803044544 2316157368

__global__ void indices(unsigned *sums)
{
    unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    unsigned code = threadIdx.x + 37 * threadIdx.y + 101 * threadIdx.z + 1009 * blockIdx.x +
                    2003 * blockIdx.y + 3001 * blockIdx.z;
    atomicAdd(&sums[block], (thread + 1) * code);
}
