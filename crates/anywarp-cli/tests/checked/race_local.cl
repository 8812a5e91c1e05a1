// run: --kernel k --grid 1 --block 8 -- zeros:8
kernel void k(global int *out) {
  local int tile[8];
  size_t i = get_local_id(0);
  tile[i] = i; // error: data race on the write
  out[i] = tile[7 - i]; // note: with this read
}
