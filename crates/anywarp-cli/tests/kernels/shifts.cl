// OpenCL C masks a shift count to the width of the type.
//
// run: --kernel shift --grid 1 --block 4 -- [4,32,33,-2] zeros:4
// expect: out = 48 3 6 -1073741824

__kernel void shift(__global const int *counts, __global int *out)
{
    out[get_global_id(0)] = 3 << counts[get_global_id(0)];
}
