// Maps bytes through a table, which each work-group first copies to local memory.
__kernel void equalise(int n, __global const uchar *table, __global const uchar4 *in,
                       __global uchar4 *out)
{
    __local uchar near[256];
    near[get_local_id(0)] = table[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);

    int i = get_global_id(0);
    if (i < n) {
        uchar4 pixel = in[i];
        out[i] = (uchar4)(near[pixel.x], near[pixel.y], near[pixel.z], pixel.w);
    }
}
