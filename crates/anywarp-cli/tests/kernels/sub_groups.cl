// Sub-group functions. A work-group of 40 has a whole sub-group and one of 8.
//
// run: --kernel uniform --grid 1 --block 40 -- zeros:40 zeros:40 zeros:4
// expect: sums = 496*32 284*8
// expect: counts = 0..31 0..7
// expect: sizes = 32 2 8 32
//
// run: --kernel moves --grid 1 --block 8 -- zeros:32
// expect: out = 3*8 1 0 3 2 5 4 7 6 2 3 4 5 6 7 0 0 -7 -7 -7 -7 -7 -7 -7 -7
//
// run: --kernel partial --grid 1 --block 8 -- zeros:48
// expect: out = 0 1 0 4 0 9 0 16  0 170 0 170 0 170 0 170  0 1 0 0 0 0 0 0  0 0 0 1 0 2 0 3
//     0 105 0 105 0 105 0 105  6*4 22*4
//
// run: --kernel narrow --grid 1 --block 16 -- zeros:16
// expect: out = 28*8 1092*8
//
// run: --kernel whole_group --grid 2 --block 35,2 -- zeros:140 zeros:4
// expect: scan = 0..69 0..69
// expect: out = 2415 -69 38 1

kernel void uniform(global long *sums, global int *counts, global uint *sizes)
{
    int t = get_local_id(0);
    sums[t] = sub_group_reduce_add((long)t);
    counts[t] = sub_group_scan_exclusive_add(1.0f);
    uint size = get_sub_group_size();
    if (t == 39 && get_sub_group_id() == 1 && get_sub_group_local_id() == 7)
        sizes[0] = get_max_sub_group_size(), sizes[1] = get_num_sub_groups(), sizes[2] = size;
    if (sub_group_all(t < 32) && sub_group_any(t == 5))
        sizes[3] = size;
}

kernel void moves(global int *out)
{
    int t = get_local_id(0), below = sub_group_shuffle_down((short)t, 2u);
    out[t] = sub_group_broadcast((uchar4)t, 3u).w;
    out[8 + t] = sub_group_shuffle_xor((float)t, 1u);
    out[16 + t] = t < 6 ? below : 0;
    out[24 + t] = sub_group_reduce_min((char)-t);
}

kernel void partial(global int *out)
{
    int t = get_local_id(0);
    if (t % 2) {
        out[t] = sub_group_non_uniform_scan_inclusive_add(t);
        uint4 odd = sub_group_ballot(1);
        out[8 + t] = odd.x;
        out[16 + t] = sub_group_elect();
        out[24 + t] = sub_group_ballot_exclusive_scan(odd);
        out[32 + t] = sub_group_non_uniform_reduce_mul(t);
    }
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    out[40 + t] = sub_group_clustered_reduce_add(t, 4u);
}

__attribute__((intel_reqd_sub_group_size(8))) kernel void narrow(global int *out)
{
    int t = get_local_id(0);
    out[t] = sub_group_reduce_add(t) + 1000 * get_sub_group_id();
}

kernel void whole_group(global int *scan, global int *out)
{
    int t = get_local_linear_id();
    scan[70 * get_group_id(0) + t] = work_group_scan_exclusive_add(1);
    int results[] = {work_group_reduce_add(t), work_group_reduce_min((float)-t),
                     work_group_broadcast(t, 3, 1), work_group_any(t == 69) && !work_group_all(t)};
    if (t < 4)
        out[t] = results[t];
}
