// run: --kernel k --grid 1 --block 1 -- 8
__global__ void k(int bytes) {
  char *data = (char *)malloc(bytes);
  free(data + 4); // error: invalid free of offset 4 of a heap allocation
}
