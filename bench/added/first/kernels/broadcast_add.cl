ulong offset_of(uint index, int rank, __global const ulong *shape, __global const ulong *strides)
{
    ulong offset = 0;
    for (int d = rank - 1; d >= 0; d--) {
        offset += index % shape[d] * strides[d];
        index /= shape[d];
    }
    return offset;
}

// `layout` holds the shape, and then the strides of each operand.
__kernel void broadcast_add(uint n, int rank, __global const ulong *layout,
                            __global const float *a, __global const float *b, __global float *out)
{
    uint i = get_global_id(0);
    if (i < n)
        out[i] = a[offset_of(i, rank, layout, layout + rank)]
               + b[offset_of(i, rank, layout, layout + 2 * rank)];
}
