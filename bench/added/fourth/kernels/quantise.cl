// Scales each 32 values to bytes. A work-group has 32 work-items, in sub-groups of any size.
__kernel void quantise(__global const float *in, __global char *out, __global float *scales)
{
    __local float peaks[32];
    float value = in[get_global_id(0)];
    peaks[get_sub_group_id()] = sub_group_reduce_max(fabs(value));
    barrier(CLK_LOCAL_MEM_FENCE);

    float peak = 0.0f;
    for (uint i = 0; i < get_num_sub_groups(); i++)
        peak = fmax(peak, peaks[i]);
    out[get_global_id(0)] = (char)round(value / peak * 127.0f);
    if (get_local_id(0) == 0)
        scales[get_group_id(0)] = peak;
}
