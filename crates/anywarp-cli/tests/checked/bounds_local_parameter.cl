// run: --kernel k --grid 1 --block 9 -- local:32 local:64
kernel void k(local int *small, local int *large) {
  large[get_local_id(0)] = 1;
  small[get_local_id(0)] = 1; // error: offset 32 of parameter `small`, which has 32 bytes
}
