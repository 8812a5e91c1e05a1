#define POINTS 512

// One Stockham transform per work-group of POINTS / 2.
__kernel void fft(__global const float2 *in, __global const float2 *twiddles, __global float2 *out)
{
    __local float2 data[POINTS];
    int tid = get_local_id(0), start = get_group_id(0) * POINTS;
    float2 a = in[start + tid], b = in[start + tid + POINTS / 2];
    for (int span = 1; span < POINTS; span *= 2) {
        int k = tid & (span - 1);
        float2 w = twiddles[k * (POINTS / 2 / span)];
        b = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        data[2 * (tid - k) + k] = a + b;
        data[2 * (tid - k) + k + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = data[tid];
        b = data[tid + POINTS / 2];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[start + tid] = a;
    out[start + tid + POINTS / 2] = b;
}
