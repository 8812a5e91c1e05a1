// Halves and small integers, which the hardware packs two to a register.
//
// run: --kernel halves --grid 1 --block 2 -- '[1.5,-2,0.25,3]' zeros:4
// expect: out = 3.75 2.0 0.3125 12.0
//
// run: --kernel bytes --grid 1 --block 2 -- '[200,3,100,250,1,2,3,4]' zeros:8
// expect: out = 255 103 103 255 5 5 5 5

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void halves(global const float2 *in, global float2 *out)
{
    half2 x = convert_half2(in[get_global_id(0)]);
    out[get_global_id(0)] = convert_float2(x * x + x);
}

kernel void bytes(global const uchar4 *in, global uchar4 *out)
{
    uchar4 x = in[get_global_id(0)];
    out[get_global_id(0)] = add_sat(x, x.wzyx);
}
