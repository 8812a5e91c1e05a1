#define TILE 16
#define RADIUS 2
#define SPAN (TILE + 2 * RADIUS)

// A box filter through a tile in local memory; pixels outside the image count as zero.
__kernel void blur_tiled(int width, int height, __global const float *in, __global float *out)
{
    __local float tile[SPAN][SPAN];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * TILE - RADIUS, top = get_group_id(1) * TILE - RADIUS;
    for (int j = ty; j < SPAN; j += TILE) {
        for (int i = tx; i < SPAN; i += TILE) {
            int x = left + i, y = top + j;
            tile[j][i] = x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0.0f;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++)
            sum += tile[ty + dy][tx + dx];
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        out[y * width + x] = sum / 25.0f;
}
