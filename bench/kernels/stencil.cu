// One explicit step of the heat equation; the border is left alone.
__global__ void stencil(int width, int height, float alpha, const float *in, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1) {
        int i = y * width + x;
        float around = in[i - 1] + in[i + 1] + in[i - width] + in[i + width];
        out[i] = in[i] + alpha * (around - 4.0f * in[i]);
    }
}
