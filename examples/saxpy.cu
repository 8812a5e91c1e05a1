// y = a * x + y, one thread per element.
//
// anywarp run saxpy.cu --kernel saxpy --grid 1 --block 32 -- 4 2.5 '[1,2,3,4]' '[10,20,30,40]'
// prints: y = [12.5, 25.0, 37.5, 50.0]

__global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = a * x[i] + y[i];
}
