// y = A x for A in compressed sparse rows, one thread per row.
__global__ void spmv(int rows, const int *row_start, const int *columns, const float *values,
                     const float *x, float *y)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        int end = row_start[row + 1];
        for (int j = row_start[row]; j < end; j++)
            sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}
