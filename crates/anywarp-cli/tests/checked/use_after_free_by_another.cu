// run: --kernel k --grid 1 --block 64 -- zeros:64
__global__ void k(int *out) {
  __shared__ int *data;
  if (threadIdx.x == 0)
    data = (int *)malloc(256);
  __syncthreads();
  if (threadIdx.x == 0)
    free(data); // note: it was freed here, in block (0,0,0), thread (0,0,0)
  data[threadIdx.x] = 1; // error: use after free: write
}
