// run: --kernel k --grid 1 --block 2 -- zeros:2
__global__ void k(int *out) {
  out[threadIdx.x] = __ballot_sync(1, true); // error: lane 1 calls a warp operation whose mask 0x00000001 leaves it out
}
