// A (2 * radius + 1) square filter; pixels outside the image count as zero.
__global__ void convolution(int width, int height, int radius, const float *in,
                            const float *weights, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    int side = 2 * radius + 1;
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int sx = x + dx;
            int sy = y + dy;
            if (sx >= 0 && sx < width && sy >= 0 && sy < height)
                sum += in[sy * width + sx] * weights[(dy + radius) * side + dx + radius];
        }
    }
    out[y * width + x] = sum;
}
