// run: --kernel k --grid 2 --block 32 -- 40 zeros:40
__global__ void k(int n, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n)
    out[i] = 1; // error: out-of-bounds write of 4 bytes at offset 160 of parameter `out`, which has 160 bytes, in block (1,0,0), thread (8,0,0)
}
