constexpr int BLOCK = 128;

// One block per row.
__global__ void softmax(int cols, const float *in, float *out)
{
    __shared__ float scratch[BLOCK];
    int tid = threadIdx.x;
    int row = blockIdx.x;
    const float *x = in + row * cols;
    float *y = out + row * cols;

    float peak = -INFINITY;
    for (int c = tid; c < cols; c += BLOCK)
        peak = fmaxf(peak, x[c]);
    scratch[tid] = peak;
    __syncthreads();
    for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
        if (tid < stride)
            scratch[tid] = fmaxf(scratch[tid], scratch[tid + stride]);
        __syncthreads();
    }
    peak = scratch[0];
    __syncthreads();

    float sum = 0.0f;
    for (int c = tid; c < cols; c += BLOCK) {
        float e = expf(x[c] - peak);
        y[c] = e;
        sum += e;
    }
    scratch[tid] = sum;
    __syncthreads();
    for (int stride = BLOCK / 2; stride > 0; stride >>= 1) {
        if (tid < stride)
            scratch[tid] += scratch[tid + stride];
        __syncthreads();
    }

    float scale = 1.0f / scratch[0];
    for (int c = tid; c < cols; c += BLOCK)
        y[c] *= scale;
}
