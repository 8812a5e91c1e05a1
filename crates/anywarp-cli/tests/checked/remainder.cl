// run: --kernel k --grid 1 --block 1 -- zeros:2 0
kernel void k(global long2 *out, long n) {
  *out = (long2)(7) % (long2)(1, n); // error: integer division by zero
}
