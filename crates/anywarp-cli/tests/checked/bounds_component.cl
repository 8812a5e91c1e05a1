// run: --kernel k --grid 1 --block 1 -- iota:4 4
kernel void k(global int4 *p, int i) {
  int4 own = *p;
  own[i] = 9; // error: write of 4 bytes at offset 16 of a private variable
  own.x = (own + 1)[i + 1]; // error: read of 4 bytes at offset 20 of a private variable
  *p = own;
}
