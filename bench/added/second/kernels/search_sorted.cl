// For each key, how many of the sorted values are below it.
__kernel void search_sorted(int n, int count, __global const float *sorted,
                            __global const float *keys, __global int *places)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < keys[i])
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = low;
}
