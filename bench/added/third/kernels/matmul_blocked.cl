#define TILE 64
#define DEPTH 16
#define EACH 4

// c = a * b for n x n matrices. A work-item of a 16 x 16 group keeps EACH x EACH results.
__kernel void matmul_blocked(int n, __global const float *a, __global const float *b,
                             __global float *c)
{
    __local float a_tile[DEPTH][TILE], b_tile[DEPTH][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float sums[EACH][EACH] = {{0.0f}};

    for (int base = 0; base < n; base += DEPTH) {
        for (int i = 0; i < EACH; i++) {
            a_tile[tx][ty + 16 * i] = a[(top + ty + 16 * i) * n + base + tx];
            b_tile[ty][tx + 16 * i] = b[(base + ty) * n + left + tx + 16 * i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += a_tile[k][ty * EACH + i] * b_tile[k][tx * EACH + j];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(top + ty * EACH + i) * n + left + tx * EACH + j] = sums[i][j];
}
