// run: --kernel k --grid 1 --block 1 -- 81985529216486800
__global__ void k(unsigned long address) {
  *(int *)address = 1; // error: which is in no live buffer or variable
}
