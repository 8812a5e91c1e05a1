// run: --kernel k --grid 1 --block 1 -- 1
__device__ long words[2];
__global__ void k(int at) {
  *(long *)((int *)words + at) = 1; // error: misaligned write of 8 bytes at offset 4 of global variable `words`
}
