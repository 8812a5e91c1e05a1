// One partial sum per work-group, from a loop that strides by the grid.
__kernel void dot_product(int n, __global const double *a, __global const double *b,
                          __global double *sums, __local double *scratch)
{
    int tid = get_local_id(0);
    double sum = 0.0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    scratch[tid] = sum;

    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (tid < stride)
            scratch[tid] += scratch[tid + stride];
    }
    if (tid == 0)
        sums[get_group_id(0)] = scratch[0];
}
