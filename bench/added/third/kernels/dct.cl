// The two-dimensional cosine transform of each 8 x 8 tile.
__kernel void dct(int width, __constant float *basis, __global const float *in, __global float *out)
{
    __local float tile[8][8], rows[8][8];
    int tx = get_local_id(0), ty = get_local_id(1);
    int at = get_global_id(1) * width + get_global_id(0);
    tile[ty][tx] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += tile[ty][k] * basis[tx * 8 + k];
    rows[ty][tx] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += rows[k][tx] * basis[ty * 8 + k];
    out[at] = sum;
}
