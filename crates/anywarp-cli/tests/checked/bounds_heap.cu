// run: --kernel k --grid 1 --block 1 -- 5
__global__ void k(int n) {
  int *list = new int[n];
  for (int i = 0; i <= n; i++)
    list[i] = i; // error: offset 20 of a heap allocation, which has 20 bytes
  delete[] list;
}
