// Directed rounding, Bessel functions, lengths and CUDA's named numbers.
//
// run: --kernel rounded --grid 1 --block 1 -- 1 3 zeros:8
// expect: bits = 1051372202 1051372203 1065353217 1065353216 1071494103 1071494104 1058262330 3
//
// run: --kernel special --grid 1 --block 1 -- [2,3,6] zeros:6
// skip: metal: the Bessel functions compute in double
// expect: out ~ 1e-6 = 0.22389078 0.10703243 0.48609126 2.2795853 7 3.1415927
//
// run: --kernel lanes --grid 1 --block 2 -- zeros:2
// expect: out = 0 1

#include <math_constants.h>

__global__ void rounded(float one, float three, int *bits)
{
    bits[0] = __float_as_int(__fdiv_rd(one, three));
    bits[1] = __float_as_int(__frcp_ru(three));
    bits[2] = __float_as_int(__fadd_ru(one, 1e-20f));
    bits[3] = __float_as_int(__fmaf_rz(1e-10f, 1e-10f, one));
    bits[4] = __float_as_int(__fsqrt_rd(three));
    bits[5] = __float_as_int(__fsqrt_ru(three));
    bits[6] = __float_as_int(__fdiv_rz(__fsqrt_rz(three), three));
    bits[7] = __fns(0b11010, 0, 2);
}

__global__ void special(const float *x, float *out)
{
    out[0] = j0f(x[0]);
    out[1] = -y1f(x[0]);
    out[2] = jn(2, x[1]);
    out[3] = cyl_bessel_i0f(x[0]);
    out[4] = normf(3, x);
    out[5] = __isinff(CUDART_INF_F) ? CUDART_PI_F : 0;
}

// nvcc takes a register's name with one `%`.
__global__ void lanes(unsigned *out) { asm("mov.u32 %0, %laneid;" : "=r"(out[threadIdx.x])); }
