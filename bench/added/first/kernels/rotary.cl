// Rotary position embedding of `tokens` x `heads` x `pairs` pairs.
__kernel void rotary(int tokens, int heads, int pairs, float base, __global const float2 *in,
                     __global float2 *out)
{
    int i = get_global_id(0);
    if (i >= tokens * heads * pairs)
        return;

    int pair = i % pairs;
    int token = i / (heads * pairs);
    float angle = token * pow(base, -(float)pair / pairs);
    float c = cos(angle), s = sin(angle);
    float2 v = in[i];
    out[i] = (float2)(v.x * c - v.y * s, v.x * s + v.y * c);
}
