// run: --kernel k --grid 1 --block 2 -- zeros:4
kernel void k(global float4 *p) {
  int t = get_local_id(0);
  float other = (*p)[2 - t]; // error: data race on the read of 4 bytes at offset 4
  (*p)[t + 1] = other; // note: with this write
}
