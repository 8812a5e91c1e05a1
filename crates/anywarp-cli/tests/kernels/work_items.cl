// OpenCL's work-item functions, also for a dimension that the launch does not have.
//
// run: --kernel shape --grid 3 --block 5 -- zeros:25
// expect: out = 1 15 5 3 14 4 2 1*3 0*3 1*3 0*3 1*3 0*3
//
// run: --kernel shape --grid 3,1 --block 5 -- zeros:25
// expect: out = 2 15 5 3 14 4 2 1*3 0*3 1*3 0*3 1*3 0*3
//
// run: --kernel shape --grid 2,3,4 --block 7,5,3 -- zeros:25
// expect: out = 3 14 7 2 13 6 1 15 5 3 14 4 2 12 3 4 11 2 3 1*3 0*3

__kernel void shape(__global uint *out)
{
    for (uint d = 0; d < 3; d++)
        if (get_global_id(d) != get_global_size(d) - 1)
            return;
    out[0] = get_work_dim();
    for (uint d = 0; d < 4; d++) {
        __global uint *row = out + 1 + 6 * d;
        row[0] = get_global_size(d);
        row[1] = get_local_size(d);
        row[2] = get_num_groups(d);
        row[3] = get_global_id(d);
        row[4] = get_local_id(d);
        row[5] = get_group_id(d);
    }
}
