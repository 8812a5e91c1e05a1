// Adds each value to its bucket's total.
__kernel void scatter_add(int n, __global const int *buckets, __global const int *values,
                          __global int *totals)
{
    int i = get_global_id(0);
    if (i < n)
        atomic_add(&totals[buckets[i]], values[i]);
}
