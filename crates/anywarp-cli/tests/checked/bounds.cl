// run: --kernel k --grid 2 --block 4 -- zeros:8 zeros:8
kernel void k(global const float *in, global float *out) {
  size_t i = get_global_id(0);
  out[i] = in[i + 1]; // error: offset 32 of parameter `in`
}
