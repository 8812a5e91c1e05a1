#define BLOCK 256

// The cheapest way down a grid, within each strip of BLOCK columns.
__kernel void path_finder(int rows, int cols, __global const int *costs, __global int *totals)
{
    __local int above[BLOCK];
    int tid = get_local_id(0), x = get_global_id(0);
    int total = costs[x];
    for (int row = 1; row < rows; row++) {
        above[tid] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = above[max(tid - 1, 0)], right = above[min(tid + 1, BLOCK - 1)];
        total = min(total, min(left, right)) + costs[row * cols + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    totals[x] = total;
}
