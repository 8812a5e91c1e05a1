// Arithmetic is refused once for each line. Copies, comparisons and conversions are exact, and stay.

__device__ float logistic(float x)
{
    return 1.0 / (1.0 + exp(double(x))); // error: `double` arithmetic is not supported on Metal
}

__global__ void computes(const double *in, double *out, float *single, int *whole)
{
    out[0] = in[0] * in[1] + in[2]; // error: --double-as-float
    out[1] = sqrt(in[3]); // error: `double` arithmetic
    single[0] = single[1] * 0.1; // error: `double` arithmetic
    single[2] = logistic(single[3]);
    whole[0] = in[4]; // error: `double` arithmetic
}

__global__ void moves(double value, double *out, float *single, int whole)
{
    out[0] = out[1] < value ? -value : whole;
    single[0] = out[2];
    single[1] = single[2] * 2.0;
    printf("%f\n", single[3]);
}
