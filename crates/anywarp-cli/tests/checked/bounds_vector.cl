// run: --kernel k --grid 1 --block 2 -- zeros:7
kernel void k(global float *out) {
  vstore4((float4)(1), get_local_id(0), out); // error: of parameter `out`, which has 28 bytes
}
