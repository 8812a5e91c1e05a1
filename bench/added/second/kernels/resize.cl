// Bilinear scaling of an image of four channels.
__kernel void resize(int from, int to, __global const float4 *in, __global float4 *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= to || y >= to)
        return;

    float scale = (float)(from - 1) / to;
    float u = x * scale, v = y * scale;
    int left = u, top = v;
    float4 upper = mix(in[top * from + left], in[top * from + left + 1], u - left);
    float4 lower = mix(in[(top + 1) * from + left], in[(top + 1) * from + left + 1], u - left);
    out[y * to + x] = mix(upper, lower, v - top);
}
