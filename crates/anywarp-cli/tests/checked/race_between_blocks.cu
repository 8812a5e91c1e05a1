// run: --kernel k --grid 3 --block 1 -- zeros:1
__global__ void k(int *total) {
  *total += 1; // error: data race on the read of 4 bytes at offset 0 of parameter `total`, in block (1,0,0) // note: with this write, in block (0,0,0)
}
