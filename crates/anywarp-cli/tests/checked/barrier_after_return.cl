// run: --kernel k --grid 1 --block 8 -- zeros:8
kernel void k(global int *out) {
  if (get_local_id(0) >= 6)
    return;
  barrier(CLK_LOCAL_MEM_FENCE); // error: only 6 of the block's 8 threads // note: this thread returned without it
  out[get_local_id(0)] = 1;
}
