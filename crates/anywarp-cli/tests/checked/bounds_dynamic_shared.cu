// run: --kernel k --grid 1 --block 32 --shared 32 -- zeros:1
__global__ void k(int *out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = 1; // error: offset 32 of dynamic shared memory, which has 32 bytes
}
