// run: --kernel k --grid 1 --block 64 -- zeros:1 zeros:1
__global__ void k(int *count, int *out) {
  atomicAdd(count, 1); // note: with this atomic update
  if (threadIdx.x == 63)
    *out = *count; // error: data race on the read
}
