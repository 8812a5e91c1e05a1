// 32 weights of four bits each, with one scale.
typedef struct {
    float scale;
    uchar nibbles[16];
} Block;

// One work-group of 32 per row. Each work-item takes two weights of every other block.
__kernel void quantised_matvec(int cols, __global const Block *matrix, __global const float *x,
                               __global float *y)
{
    __local float partial[32];
    int row = get_group_id(0);
    int tid = get_local_id(0);

    float sum = 0.0f;
    for (int b = tid / 16; b < cols / 32; b += 2) {
        __global const Block *block = matrix + row * (cols / 32) + b;
        int both = block->nibbles[tid % 16];
        sum += block->scale * ((both & 15) - 8) * x[b * 32 + tid % 16];
        sum += block->scale * ((both >> 4) - 8) * x[b * 32 + tid % 16 + 16];
    }
    partial[tid] = sum;
    for (int stride = 16; stride > 0; stride >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (tid < stride)
            partial[tid] += partial[tid + stride];
    }
    if (tid == 0)
        y[row] = partial[0];
}
