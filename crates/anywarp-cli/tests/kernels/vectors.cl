// OpenCL's vector types: by value, in memory, swizzled and converted. Three elements take the room
// of four.
//
// run: --kernel shift --grid 1 --block 2 -- {1,2,0.5} {9,{10,20,30}} iota:8 zeros:8
// expect: out = 16.0 42.0 10.0 9.0 18.0 50.0 14.0 9.0
//
// run: --kernel choose --grid 1 --block 2 -- iota:8 zeros:8
// expect: out = 0 60 120 0 240 255 0 255

typedef struct {
    char tag;
    int3 offset;
} Shift;

__kernel void shift(float3 scale, Shift by, __global const int3 *in, __global float4 *out)
{
    int i = get_global_id(0);
    float3 moved = convert_float3(in[i] + by.offset) * scale;
    out[i] = (float4)(moved.zyx, by.tag);
}

__kernel void choose(__global const int *in, __global uchar *out)
{
    int i = get_global_id(0);
    int4 v = vload4(i, in);
    vstore4(convert_uchar4_sat(select(v * 60, -v, v % 3 == 0)), i, out);
}
