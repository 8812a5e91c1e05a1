// Counts the random points that fall in a quarter circle, for each work-group.
__kernel void monte_carlo(int samples, __global const uint *seeds, __global uint *hits)
{
    __local uint total;
    if (get_local_id(0) == 0)
        total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint state = seeds[get_global_id(0)], inside = 0;
    for (int i = 0; i < samples; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        float x = (state & 0x7ff) / 2048.0f, y = (state >> 21) / 2048.0f;
        if (x * x + y * y < 1.0f)
            inside++;
    }
    atomic_add(&total, inside);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        hits[get_group_id(0)] = total;
}
