// Lays one RGBA image over another.
__kernel void blend(int width, int height, __global const uchar4 *top,
                    __global const uchar4 *bottom, __global uchar4 *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int i = y * width + x;
    float4 over = convert_float4(top[i]), under = convert_float4(bottom[i]);
    float4 mixed = mix(under, over, over.w / 255.0f);
    mixed.w = fmax(over.w, under.w);
    out[i] = convert_uchar4_sat_rte(mixed);
}
