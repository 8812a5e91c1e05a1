// run: --kernel k --grid 1 --block 16 -- iota:64
// An access to some components of a vector leaves the others alone.
kernel void k(global float4 *p) {
  local float2 q[16];
  int t = get_local_id(0);
  q[t].x = t;
  p[t].y = p[15 - t].x + q[t].x;
  p[15 - t].wz = p[t].yx;
}
