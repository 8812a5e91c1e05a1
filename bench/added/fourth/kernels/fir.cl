#define BLOCK 256
#define MOST_TAPS 64

// A filter along a signal that is padded for it, through local memory.
__kernel void fir(int taps, __constant float *weights, __global const float *in, __global float *out)
{
    __local float window[BLOCK + MOST_TAPS];
    int tid = get_local_id(0), i = get_global_id(0);
    window[tid] = in[i];
    if (tid < taps)
        window[BLOCK + tid] = in[i + BLOCK];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int k = 0; k < taps; k++)
        sum += weights[k] * window[tid + k];
    out[i] = sum;
}
