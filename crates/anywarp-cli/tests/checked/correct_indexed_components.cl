// run: --kernel k --grid 1 --block 4 -- iota:4 zeros:8
// A component that is chosen by an index is accessed alone, too.
kernel void k(global int4 *p, global int2 *out) {
  local int4 shared;
  local int2 pairs[4];
  int t = get_local_id(0);
  shared[t] = (*p)[t]++;
  pairs[t].yx = (int2)(shared[get_local_id(0) % 4], (*p)[t]);
  out[t] = pairs[t];
}
