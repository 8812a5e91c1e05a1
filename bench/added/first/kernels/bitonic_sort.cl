// Sorts each work-group's keys.
__kernel void bitonic_sort(__global const float *in, __global float *out, __local float *keys)
{
    int tid = get_local_id(0);
    int size = get_local_size(0);
    keys[tid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int run = 2; run <= size; run *= 2) {
        for (int step = run / 2; step > 0; step /= 2) {
            int other = tid ^ step;
            if (other > tid) {
                float mine = keys[tid], theirs = keys[other];
                if ((tid & run) == 0 ? mine > theirs : mine < theirs) {
                    keys[tid] = theirs;
                    keys[other] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[get_global_id(0)] = keys[tid];
}
