// run: --kernel k --grid 1 --block 1 -- 8
__global__ void k(int bytes) {
  void *data = malloc(bytes);
  free(data); // note: it was freed here
  free(data); // error: double free
}
