// The largest value in each window of each plane, one work-item per result.
__kernel void max_pool(int planes, int side, int window, int stride, __global const float *in,
                       __global float *out)
{
    int results = (side - window) / stride + 1;
    int i = get_global_id(0);
    if (i >= planes * results * results)
        return;

    int x = i % results, y = i / results % results, plane = i / (results * results);
    float peak = -INFINITY;
    for (int dy = 0; dy < window; dy++)
        for (int dx = 0; dx < window; dx++)
            peak = fmax(peak, in[(plane * side + y * stride + dy) * side + x * stride + dx]);
    out[i] = peak;
}
