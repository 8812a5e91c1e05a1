#define ITEMS 512

// Blelloch's exclusive prefix sum of each ITEMS values, by half as many work-items.
__kernel void tree_scan(__global const int *in, __global int *out)
{
    __local int sums[ITEMS];
    int tid = get_local_id(0), start = get_group_id(0) * ITEMS, gap = 1;
    sums[2 * tid] = in[start + 2 * tid];
    sums[2 * tid + 1] = in[start + 2 * tid + 1];
    for (int active = ITEMS / 2; active > 0; active /= 2, gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (tid < active)
            sums[gap * (2 * tid + 2) - 1] += sums[gap * (2 * tid + 1) - 1];
    }
    if (tid == 0)
        sums[ITEMS - 1] = 0;
    for (int active = 1; active < ITEMS; active *= 2) {
        gap /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (tid < active) {
            int left = gap * (2 * tid + 1) - 1, right = left + gap, earlier = sums[left];
            sums[left] = sums[right];
            sums[right] += earlier;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[start + 2 * tid] = sums[2 * tid];
    out[start + 2 * tid + 1] = sums[2 * tid + 1];
}
