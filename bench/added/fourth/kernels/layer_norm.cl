#define BLOCK 128

float block_sum(float value, __local float *scratch)
{
    int tid = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[tid] = value;
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (tid < stride)
            scratch[tid] += scratch[tid + stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return scratch[0];
}

// One work-group per row, four values at a time.
__kernel void layer_norm(int quads, __global const float4 *in, __global float4 *out)
{
    __local float scratch[BLOCK];
    int start = get_group_id(0) * quads;
    float sum = 0.0f, squares = 0.0f;
    for (int c = get_local_id(0); c < quads; c += BLOCK) {
        float4 v = in[start + c];
        sum += v.x + v.y + v.z + v.w;
        squares += dot(v, v);
    }
    float mean = block_sum(sum, scratch) / (4 * quads);
    float scale = rsqrt(block_sum(squares, scratch) / (4 * quads) - mean * mean);
    for (int c = get_local_id(0); c < quads; c += BLOCK)
        out[start + c] = (in[start + c] - mean) * scale;
}
