// For each 8 x 8 block of one frame, its absolute difference from the next at 16 x 16 displacements.
__kernel void block_match(int width, __global const uchar *frame, __global const uchar *next,
                          __global uint *differences)
{
    int corner = get_group_id(1) * 8 * width + get_group_id(0) * 8;
    int moved = corner + get_local_id(1) * width + get_local_id(0);
    uint sum = 0;
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            sum += abs_diff(frame[corner + y * width + x], next[moved + y * width + x]);
    differences[get_global_id(1) * get_global_size(0) + get_global_id(0)] = sum;
}
