// run: --kernel k --grid 1 --block 32 -- zeros:32
__global__ void k(int *out) {
  if (threadIdx.x < 16)
    out[threadIdx.x] = __any_sync(~0u, true); // error: lane 16 is in this warp operation's mask 0xffffffff, but never joins it
  __syncthreads(); // note: that lane waits here
}
