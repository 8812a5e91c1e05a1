// A kernel that faults ends the command with a message, on whichever worker it runs.
//
// skip: amd,nvidia: the driver reports the fault, in its own words
// skip: metal: it does not detect stray pointers
// run: --kernel stray --grid 1000 --block 32 -- null
// error: kernel `stray` crashed
// error: invalid memory access

__global__ void stray(int *absent)
{
    absent[threadIdx.x] = blockIdx.x;
}
