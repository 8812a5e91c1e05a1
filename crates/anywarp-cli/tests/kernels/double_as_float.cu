// With the option, each operation on `double` rounds to `float`. Memory keeps its eight bytes, and a
// value that is only copied keeps them all.
//
// run: --kernel summed --grid 1 --block 1 --double-as-float -- 4 [1e8,0.3,-1e8,0.7] 0.1 zeros:4
// expect: out = 0.699999988079071 1.4142135381698608 16777216.0 0.1
//
// run: --kernel stray_literals --grid 1 --block 3 --double-as-float -- [0,1,2] zeros:3
// expect: out ~ 3e-7 = 0.5 0.731058579 0.880797078

__global__ void summed(int count, const double *in, double start, double *out)
{
    double sum = start;
    for (int i = 0; i < count; i++)
        sum += in[i];
    out[0] = sum;
    out[1] = sqrt(count / 2.0);
    out[2] = 16777213 + count;
    out[3] = start;
}

__global__ void stray_literals(const float *in, float *out)
{
    out[threadIdx.x] = 1.0 / (1.0 + exp(-1.0 * in[threadIdx.x]));
}
