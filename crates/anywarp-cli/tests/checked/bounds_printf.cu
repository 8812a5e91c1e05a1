// run: --kernel k --grid 1 --block 1 -- '[104,105]'
__global__ void k(const char *text) {
  printf("%s\n", text); // error: read of 1 byte at offset 2 of parameter `text`
}
