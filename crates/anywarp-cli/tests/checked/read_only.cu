// run: --kernel k --grid 1 --block 1 -- 1
__global__ void k(int i) {
  const char *text = "text";
  const_cast<char *>(text)[i] = 'x'; // error: which is read-only
}
