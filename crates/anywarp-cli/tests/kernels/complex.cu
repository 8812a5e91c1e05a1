// The complex numbers of cuComplex.h, and the class behind CuPy's and Thrust's headers.
//
// run: --kernel functions --grid 1 --block 1 -- {3,4} {0.5,-0.25} zeros:22
// expect: out ~ 2e-6 = 2.5 1.25 1.6 8.8 2 1 1.597467 -0.4079002 1.609438 0.9272952
//     2.814159 0.1726908 0.4944858 -0.2216882 0.4854873 -0.1980554
//     0.9368125 -2.305509 0.4926757 -0.2243285 1.448307 0.1589972
//
// run: --kernel plain --grid 1 --block 1 -- {3,4} zeros:4
// expect: out ~ 1e-6 = 5 25 -0.28 0.96

#include <cuComplex.h>
#include <cupy/complex.cuh>
#include <thrust/complex.h>

__global__ void functions(complex<float> z, thrust::complex<float> w, complex<float> *out)
{
    complex<float> results[] = {z * w,  z / w,   sqrt(z), exp(w),   log(z), pow(z, w),
                                sin(w), tanh(w), acos(z), asinh(w), atan(z)};
    for (complex<float> result : results)
        *out++ = result;
}

__global__ void plain(cuFloatComplex z, float *out)
{
    cuFloatComplex ratio = cuCdivf(z, cuConjf(z));
    out[0] = cuCabsf(z), out[1] = cuCrealf(cuCmulf(z, cuConjf(z))), out[2] = ratio.x, out[3] = ratio.y;
}
