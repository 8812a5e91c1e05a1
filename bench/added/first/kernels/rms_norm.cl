// One work-group per row. Sub-groups of any size sum the squares.
__kernel void rms_norm(int cols, float epsilon, __global const float *in,
                       __global const float *weights, __global float *out)
{
    __local float partial[256];
    int tid = get_local_id(0);
    int size = get_local_size(0);
    size_t start = get_group_id(0) * cols;

    float sum = 0.0f;
    for (int c = tid; c < cols; c += size)
        sum += in[start + c] * in[start + c];
    sum = sub_group_reduce_add(sum);
    if (get_sub_group_local_id() == 0)
        partial[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0.0f;
    for (uint i = get_sub_group_local_id(); i < get_num_sub_groups(); i += get_sub_group_size())
        sum += partial[i];
    float scale = rsqrt(sub_group_reduce_add(sum) / cols + epsilon);
    for (int c = tid; c < cols; c += size)
        out[start + c] = in[start + c] * scale * weights[c];
}
