// c = a * b for row-major n x n matrices, in tiles that a block keeps in shared memory.
//
// anywarp run matmul.cu --kernel matmul --grid 1,1 --block 16,16 -- 3 iota:9 iota:9 zeros:9
// prints: c = [15.0, 18.0, 21.0, 42.0, 54.0, 66.0, 69.0, 90.0, 111.0]

constexpr int TILE = 16;

__global__ void matmul(int n, const float *a, const float *b, float *c)
{
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int col = blockIdx.x * TILE + tx;
    int row = blockIdx.y * TILE + ty;
    float sum = 0.0f;

    for (int base = 0; base < n; base += TILE) {
        a_tile[ty][tx] = (row < n && base + tx < n) ? a[row * n + base + tx] : 0.0f;
        b_tile[ty][tx] = (base + ty < n && col < n) ? b[(base + ty) * n + col] : 0.0f;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[ty][i] * b_tile[i][tx];
        __syncthreads();
    }
    if (row < n && col < n)
        c[row * n + col] = sum;
}
