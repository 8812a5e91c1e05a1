// run: --kernel k --grid 1 --block 64 -- zeros:64
__global__ void k(int *out) {
  __shared__ int count;
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
  atomicAdd(&count, 1);
  __syncthreads();
  out[threadIdx.x] = count; // note: with this read
  if (threadIdx.x == blockDim.x - 1)
    count = 0; // error: data race on the write
}
