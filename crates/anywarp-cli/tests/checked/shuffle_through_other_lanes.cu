// run: --kernel k --grid 1 --block 20 -- zeros:1
// Lane 0 reads no inactive lane itself, but its sum takes in those of lanes that do.
__global__ void k(float *out) {
  float sum = 1;
  for (int step = 16; step > 0; step /= 2)
    sum += __shfl_down_sync(0xfffff, sum, step); // error: which does not exist
  if (threadIdx.x == 0)
    *out = sum;
}
