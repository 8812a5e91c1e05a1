// A lane that walks along its own row loads four elements at once.
//
// compile: x86-64-v3 128,1,1
// has: load <4 x float>

__global__ void row_sums(int length, const float *rows, float *sums)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < length; k++)
        sum += rows[row * length + k];
    sums[row] = sum;
}
