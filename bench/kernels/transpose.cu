constexpr int TILE = 16;

__global__ void transpose(int width, int height, const float *in, float *out)
{
    __shared__ float tile[TILE][TILE + 1]; // the padding avoids bank conflicts
    int tx = threadIdx.x;
    int ty = threadIdx.y;

    int x = blockIdx.x * TILE + tx;
    int y = blockIdx.y * TILE + ty;
    if (x < width && y < height)
        tile[ty][tx] = in[y * width + x];
    __syncthreads();

    x = blockIdx.y * TILE + tx;
    y = blockIdx.x * TILE + ty;
    if (x < height && y < width)
        out[y * height + x] = tile[tx][ty];
}
