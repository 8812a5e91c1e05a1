// run: --kernel k --grid 1 --block 2 -- zeros:8
kernel void k(global float4 *p) {
  int t = get_local_id(0);
  float other = p[1 - t].z; // error: data race on the read of 4 bytes at offset 8
  p[t].zw = other; // note: with this write
}
