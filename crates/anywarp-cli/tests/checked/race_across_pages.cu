// run: --kernel k --grid 1 --block 64 -- zeros:8192
// Each access of a thread is in another page than its last, and only the last ones meet.
__global__ void k(int *out) {
  for (int row = 0; row < 8; row++) {
    int column = row == 7 && threadIdx.x == 63 ? 0 : threadIdx.x;
    out[row * 1024 + column] = threadIdx.x; // error: data race on the write of 4 bytes at offset 28672 // note: with this write
  }
}
