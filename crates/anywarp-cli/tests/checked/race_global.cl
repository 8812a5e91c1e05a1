// run: --kernel k --grid 2 --block 4 -- zeros:9
kernel void k(global int *data) {
  size_t i = get_global_id(0);
  data[i] = data[i + 1] + 1; // error: data race on the write // note: with this read
}
