// run: --kernel k --grid 1 --block 2 -- 1
__device__ int last;
__global__ void k(int base) {
  last = base + threadIdx.x; // error: data race on the write of 4 bytes at offset 0 of global variable `last` // note: with this write
}
