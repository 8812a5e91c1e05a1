// run: --kernel k --grid 1 --block 32 -- zeros:32
__global__ void k(int *out) {
  __shared__ int tile[32];
  int t = threadIdx.x;
  tile[t] = t; // note: with this write
  __syncwarp(t < 16 ? 0xffff : 0xffff0000);
  out[t] = tile[t ^ 1];
  out[t] += tile[t ^ 16]; // error: data race on the read
}
