// run: --kernel k --grid 2 --block 1 -- zeros:2 zeros:1 zeros:1
__global__ void k(int *parts, int *done, int *out) {
  parts[blockIdx.x] = 1; // note: with this write, in block (0,0,0)
  if (atomicAdd(done, 1) == 1)
    *out = parts[0] + parts[1]; // error: data race on the read of 4 bytes at offset 0 of parameter `parts`
}
