// run: --kernel k --grid 1 --block 1 -- -5 7 zeros:6
// expect: out = -5 -5 7 7 5 7
// In HIP, a negative number is less than any unsigned one.
__global__ void k(int negative, unsigned seven, int *out) {
  out[0] = min(negative, seven), out[1] = min(seven, negative);
  out[2] = max(negative, seven), out[3] = max(seven, negative);
  out[4] = min(-negative, seven), out[5] = max(-negative, seven);
}
