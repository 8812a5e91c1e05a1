// run: --kernel k --grid 1 --block 64 -- zeros:64 zeros:1
__global__ void k(int *out, int *total) {
  __shared__ int count;
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
  out[atomicAdd(&count, 1)] = threadIdx.x; // note: with this atomic update
  if (threadIdx.x == blockDim.x - 1)
    *total = count; // error: data race on the read
}
