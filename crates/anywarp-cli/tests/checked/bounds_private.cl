// run: --kernel k --grid 1 --block 3 -- zeros:3
kernel void k(global int *out) {
  size_t i = get_local_id(0);
  int pair[2] = {out[i], out[i] + 1};
  out[i] = pair[i]; // error: offset 8 of a private variable
}
