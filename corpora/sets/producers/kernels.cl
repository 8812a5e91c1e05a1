kernel void roots(int n, float a, global const float *x, global float *y)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] += a * sqrt(x[i]);
}

kernel void reverse(global int *data, global int *total)
{
    local int tile[64];
    size_t t = get_local_id(0);
    tile[t] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[63 - t];
    if (get_group_id(0) == 0)
        atomic_inc(total);
}
