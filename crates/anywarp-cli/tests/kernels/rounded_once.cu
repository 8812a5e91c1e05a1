// `--fast-math` turns a division into a product with the reciprocal, but not this one.
//
// run: --fast-math --kernel divide --grid 1 --block 1 -- 5 3 zeros:1
// expect: bits = 1070945621

__global__ void divide(float x, float y, int *bits) { *bits = __float_as_int(__fdiv_rn(x, y)); }
