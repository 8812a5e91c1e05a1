// A subscript counts among the components that a swizzle has chosen.

// run: --kernel odd --grid 1 --block 2 -- iota:4
// expect: p = 0 10 2 11
kernel void odd(global int4 *p) { p->odd[get_local_id(0)] = 10 + get_local_id(0); }

// run: --kernel named --grid 1 --block 3 -- iota:16
// expect: p = 0 1 202 3..8 309 10..14 115
kernel void named(global int16 *p) {
  uchar i = get_local_id(0);
  (p[0].sf29)[i++] += 100 * (get_local_id(0) + 1);
}

// run: --kernel nested --grid 1 --block 1 -- iota:8 1
// expect: p = 0 1 -2 3 4 5 6 50
kernel void nested(global int8 *p, int i) {
  int8 own = *p;
  own.hi.odd[i] = 10 * own.hi.odd[i - 1];
  own.lo.wzyx[1] = -own.s0122[i + 2];
  *p = own;
}

// Three components have no fourth.
// run: --kernel three --grid 1 --block 1 -- iota:4 zeros:3
// expect: out = 0 1 8
kernel void three(global int3 *p, global int *out) {
  int3 own = *p;
  own.hi.x = 8;
  own.hi.y = 9;
  vstore3(own, 0, out);
}
