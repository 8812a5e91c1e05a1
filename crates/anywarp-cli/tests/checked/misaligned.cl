// run: --kernel k --grid 1 --block 1 -- zeros:8
kernel void k(global char *bytes) {
  *(global int *)(bytes + 1) = 1; // error: misaligned write of 4 bytes at offset 1 of parameter `bytes`
}
