// run: --kernel k --grid 1 --block 1 -- zeros:16 0
// expect: out = -1 0 -1 -1 0 5 2 0 0 -1 -1 -1 0 -1 -1 -1
// True is all bits set in a vector, whether or not it is a constant.
constant int4 both = (int4)(1, 0, 2, 3) && (int4)(1);

kernel void k(global int4 *out, float zero) {
  const int4 values = (int4)(1, 5, 2, 9), inside = values > 1 && values < 9;
  const int4 either = (float4)(-0.0f, 0.5f, 0, NAN) || (float4)(0, 0, 2, 0);
  out[0] = both;
  out[1] = inside ? values : (int4)(0);
  out[2] = either;
  out[3] = (float4)(-zero, 0.5f, zero, NAN) || (float4)(zero, zero, 2, zero);
}
