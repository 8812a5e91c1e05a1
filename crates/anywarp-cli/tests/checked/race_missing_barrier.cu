// run: --kernel k --grid 1 --block 64 -- zeros:64
__global__ void k(int *out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x; // error: data race on the write of 4 bytes at offset 128 of shared variable `tile`, in block (0,0,0), thread (32,0,0)
  out[threadIdx.x] = tile[63 - threadIdx.x]; // note: with this read, in block (0,0,0), thread (31,0,0)
}
