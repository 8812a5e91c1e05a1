// y = A x, one work-item per row.
__kernel void matvec(int rows, int cols, __global const double *a, __global const double *x,
                     __global double *y)
{
    int row = get_global_id(0);
    if (row < rows) {
        double sum = 0.0;
        for (int c = 0; c < cols; c++)
            sum += a[row * cols + c] * x[c];
        y[row] = sum;
    }
}
