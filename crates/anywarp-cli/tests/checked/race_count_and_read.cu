// run: --kernel k --grid 1 --block 64 -- zeros:1
// The first thread's own updates follow its read, and the others' do not.
__global__ void k(int *out) {
  __shared__ int count;
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
  if (threadIdx.x == 0)
    *out = count; // note: with this read
  for (int i = 0; i < 4; i++)
    atomicAdd(&count, 1); // error: data race on the atomic update
}
