#define WIDTH 32

// One work-item per query, with a running softmax over the keys.
__kernel void attention(int keys, __global const float *q, __global const float *k,
                        __global const float *v, __global float *out)
{
    int i = get_global_id(0);
    float query[WIDTH], sum[WIDTH], peak = -INFINITY, total = 0.0f;
    for (int d = 0; d < WIDTH; d++) {
        query[d] = q[i * WIDTH + d];
        sum[d] = 0.0f;
    }
    for (int j = 0; j < keys; j++) {
        float score = 0.0f;
        for (int d = 0; d < WIDTH; d++)
            score += query[d] * k[j * WIDTH + d];
        float higher = fmax(peak, score), fade = exp(peak - higher), weight = exp(score - higher);
        for (int d = 0; d < WIDTH; d++)
            sum[d] = sum[d] * fade + weight * v[j * WIDTH + d];
        total = total * fade + weight;
        peak = higher;
    }
    for (int d = 0; d < WIDTH; d++)
        out[i * WIDTH + d] = sum[d] / total;
}
