// run: --kernel k --grid 1 --block 4 -- iota:4 iota:4 zeros:8
// A component that is chosen by an index is accessed alone, too.
int own(void) { return get_local_id(0); }

kernel void k(global int4 *p, global int3 *three, global int2 *out) {
  local int4 shared;
  local int2 pairs[4];
  int t = get_local_id(0), next = t;
  shared[t] = (*p)[t]++;
  pairs[t].yx = (int2)(shared[own()], (*p)[next++]);
  out[t] = pairs[t] + p->wzyx[3 - t] + (*(volatile global int4 *)p)[t < 4 ? t : 0];
  if (t < 3)
    (*three)[t] = t == 1 ? (*three)[1] : (*three)[t] + 10;
}
