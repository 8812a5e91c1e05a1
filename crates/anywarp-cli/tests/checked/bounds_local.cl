// run: --kernel k --grid 1 --block 8 -- zeros:8
kernel void k(global int *out) {
  local int tile[8];
  size_t i = get_local_id(0);
  tile[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[8 - i]; // error: offset 32 of shared variable `tile`
}
