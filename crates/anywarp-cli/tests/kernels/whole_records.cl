// Arithmetic on whole records, beside forms that only look like it: swapped fields, fields of two
// records, and different operations. The last warp is partial.
//
// run: --kernel combine --grid 1 --block 40 -- 3 zeros:640 zeros:1
// expect: agreed = 40
//
// run: --kernel compare --grid 1 --block 2 -- [1,5,3,3] [2,4,3,-3] zeros:4
// expect: order = -1 1 0 1

__kernel void combine(int scale, __global int4 *records, __global int *agreed)
{
    int i = get_local_id(0);
    records[i] = (int4)(i, 2 * i, 100 + i, 7);
    barrier(CLK_GLOBAL_MEM_FENCE);

    int4 own = records[i], far = records[i * scale % 40];
    records[40 + i] = own * scale + far * i - (int4)(1, 2, 3, 4);
    records[80 + i] = own.yxzw + (int4)(own.xy, far.zw);
    records[120 + i * scale % 40] = (int4)(own.x + far.x, own.y - far.y, own.zw + far.zw);
    barrier(CLK_GLOBAL_MEM_FENCE);

    __global volatile int *seen = (__global volatile int *)records;
    int j = i * scale % 40;
    int a[] = {i, 2 * i, 100 + i, 7}, b[] = {j, 2 * j, 100 + j, 7};
    bool agrees = true;
    for (int f = 0; f < 4; f++) {
        agrees &= seen[160 + 4 * i + f] == a[f] * scale + b[f] * i - f - 1;
        agrees &= seen[320 + 4 * i + f] == (f < 2 ? a[1 - f] + a[f] : a[f] + b[f]);
        agrees &= seen[480 + 4 * j + f] == (f == 1 ? a[f] - b[f] : a[f] + b[f]);
    }
    atomic_add(agreed, agrees);
}

__kernel void compare(__global const int2 *a, __global const int2 *b, __global int2 *order)
{
    int2 x = a[get_local_id(0)], y = b[get_local_id(0)];
    order[get_local_id(0)] = (x < y) - (x > y);
}
