// run: --kernel k --grid 1 --block 1 -- zeros:8 zeros:4
__global__ void k(const float *in, float4 *out) {
  *out = *(const float4 *)(in + 1); // error: misaligned read of 16 bytes at offset 4 of parameter `in`: it must be aligned to 16
}
