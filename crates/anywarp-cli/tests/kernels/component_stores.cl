// Threads write different components of one vector, and none undoes another's.

// run: --kernel indexed --grid 1 --block 4 -- iota:4
// expect: p = 11 22 33 44
kernel void indexed(global int4 *p) {
  int i = get_local_id(0);
  (*p)[i] += 10 * (i + 1);
  (*p)[i]++;
}

// run: --kernel in_local --grid 1 --block 8 -- zeros:8
// expect: out = 0 1 4 9 16 25 36 49
kernel void in_local(global uchar8 *out) {
  local uchar8 squares;
  uchar i = get_local_id(0);
  squares[i] = i * i;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i == 0)
    *out = squares;
}

// Each lane writes a part of its own vector, and a part of its neighbour's.
// run: --kernel swizzled --grid 1 --block 2 -- zeros:8
// expect: p = 3 1 4 2 30 10 40 20
kernel void swizzled(global int4 *p) {
  int i = get_local_id(0), scale = i ? 10 : 1;
  p[i].wy = (int2)(2, 1) * scale;
  p[1 - i].even = (int2)(3, 4) * (11 - scale);
}

// run: --kernel in_volatile --grid 1 --block 3 -- zeros:4
// expect: p = 2 4 6 0
kernel void in_volatile(volatile global float4 *p) {
  (*p)[get_local_id(0)] = 2 * get_local_id(0) + 2;
}

// The fourth component of a vector of three does not exist.
// run: --kernel in_three --grid 1 --block 1 -- '[1,2,3,4]' zeros:3
// expect: out = 1 7 8
kernel void in_three(global short3 *p, global short *out) {
  p->hi = (short2)(8, 9);
  p->odd = (short2)(7, 9);
  vstore3(*p, 0, out);
}
