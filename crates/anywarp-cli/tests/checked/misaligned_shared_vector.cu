// run: --kernel k --grid 1 --block 1 -- zeros:4
__global__ void k(const float4 *in) {
  __shared__ float tile[8];
  *(float4 *)&tile[4] = *in;
  *(float4 *)&tile[1] = *in; // error: misaligned write of 16 bytes at offset 4 of shared variable `tile`
}
