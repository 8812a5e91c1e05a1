// The place of each row's largest value, one sub-group of any size per row.
__kernel void row_argmax(int rows, int cols, __global const float *in, __global int *out)
{
    int step = get_num_groups(0) * get_num_sub_groups();
    for (int row = get_group_id(0) * get_num_sub_groups() + get_sub_group_id(); row < rows; row += step) {
        float peak = -INFINITY;
        int place = 0;
        for (int c = get_sub_group_local_id(); c < cols; c += get_sub_group_size()) {
            float value = in[row * cols + c];
            if (value > peak) {
                peak = value;
                place = c;
            }
        }
        place = sub_group_reduce_min(peak == sub_group_reduce_max(peak) ? place : cols);
        if (get_sub_group_local_id() == 0)
            out[row] = place;
    }
}
