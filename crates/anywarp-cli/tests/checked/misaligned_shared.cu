// run: --kernel k --grid 1 --block 1 --shared 64 -- 3
__global__ void k(int at) {
  extern __shared__ char bytes[];
  *(double *)(bytes + at) = 1; // error: misaligned write of 8 bytes at offset 3 of dynamic shared memory
}
