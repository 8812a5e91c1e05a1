// Each `local` parameter gets its own aligned part of local memory, beside the local variables.
//
// run: --kernel parts --grid 1 --block 5 -- local:5 local:80 local:20 zeros:5
// expect: out = 4444 3333 2222 1111 0
//
// run: --kernel copies --grid 1 --block 3 -- iota:10 zeros:3 local:40
// expect: out = 9 8 7

__kernel void parts(__local char *bytes, __local float4 *vectors, __local int *words,
                    __global int *out)
{
    __local int fixed[5];
    int i = get_local_id(0);
    bytes[i] = i;
    vectors[i] = (float4)(10 * i);
    words[i] = 100 * i;
    fixed[i] = 1000 * i;
    barrier(CLK_LOCAL_MEM_FENCE);
    int j = 4 - i;
    out[i] = bytes[j] + (int)vectors[j].w + words[j] + fixed[j] + (int)((size_t)vectors % 16);
}

__kernel void copies(__global const int *in, __global int *out, __local int *tile)
{
    event_t loaded = async_work_group_copy(tile, in, 10, 0);
    wait_group_events(1, &loaded);
    out[get_local_id(0)] = tile[9 - get_local_id(0)];
}
