// run: --kernel k --grid 1 --block 4 -- local:16 zeros:4
kernel void k(local int *scratch, global int *out) {
  out[get_local_id(0)] = scratch[get_local_id(0)]; // error: uninitialised read of 4 bytes at offset 0 of parameter `scratch`
}
