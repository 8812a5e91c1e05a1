// Defined arithmetic costs nothing where PTX's instruction already has the defined result.
//
// compile: --target sm_90 --kernel defined
// has: cvt.rzi.s32.f32
// has: max.f32
// lacks: setp
// lacks: selp
//
// compile: --target sm_90 --kernel rounded
// has: div.rn.f32
// has: sqrt.rn.f32
// has: mul.rn.f32
// lacks: fma
// lacks: approx
//
// compile: --target sm_90 --kernel rounded --fast-math
// has: sqrt.approx.f32
//
// compile: --target sm_90 --kernel intrinsics
// has: ex2.approx
// has: sin.approx
// has: lg2.approx
// lacks: fma
//
// compile: --target sm_90 --kernel library
// lacks: sin.approx
// lacks: .extern
//
// compile: --target sm_90 --kernel library --fast-math
// has: sin.approx
//
// compile: --target sm_90 --kernel library
// libdevice: on
// has: __internal_accurate_pow
// lacks: __nvvm_reflect
// lacks: .extern
//
// compile: --target sm_75 --kernel wide
// lacks: call

__global__ void defined(float *x, unsigned *n)
{
    n[0] = (int)fmaxf(x[0], x[1]);
    n[1] = n[2] << n[3];
}

__global__ void rounded(float *x) { *x = __fadd_rn(__fmul_rn(sqrtf(x[0] / x[1]), x[2]), x[3]); }

__global__ void intrinsics(float *x) { *x = __sinf(__logf(__expf(*x))); }

__global__ void library(float *x, double *y) { *x = sinf(tanhf(*x)), *y = pow(y[0], y[1]); }

__global__ void wide(__int128 *n, unsigned __int128 *u, double *x, float *f)
{
    n[0] = n[1] / n[2] + (__int128)x[0];
    u[0] = u[1] % u[2] + (unsigned __int128)f[0];
    x[1] = n[3], f[1] = u[3];
}
