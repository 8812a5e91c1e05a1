// Picks rows of a table, in a loop that strides by the grid.
__kernel void embedding(uint count, uint cols, __global const uint *rows,
                        __global const float *table, __global float *out)
{
    for (uint i = get_global_id(0); i < count * cols; i += get_global_size(0))
        out[i] = table[rows[i / cols] * cols + i % cols];
}
