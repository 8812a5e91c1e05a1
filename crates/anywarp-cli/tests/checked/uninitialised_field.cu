// run: --kernel k --grid 1 --block 32 -- zeros:32
__global__ void k(float *out) {
  __shared__ float4 points[32];
  points[threadIdx.x].x = 1;
  float4 point = points[threadIdx.x]; // error: uninitialised read of 4 bytes at offset 12
  out[threadIdx.x] = point.x + point.w;
}
