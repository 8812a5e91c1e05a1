// An inclusive prefix sum within each work-group, in local memory of one int per work-item.
//
// anywarp run scan.cl --kernel scan --grid 1 --block 8 -- '[3,1,4,1,5,9,2,6]' local:32
// prints: values = [3, 4, 8, 9, 14, 23, 25, 31]

__kernel void scan(__global int *values, __local int *sums)
{
    size_t me = get_local_id(0);
    sums[me] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t offset = 1; offset < get_local_size(0); offset *= 2) {
        int earlier = me >= offset ? sums[me - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[me] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    values[get_global_id(0)] = sums[me];
}
