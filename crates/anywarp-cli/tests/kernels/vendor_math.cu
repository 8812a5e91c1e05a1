// Calls of libdevice and ocml by name need neither library, and CUDA's fast intrinsics are close.
//
// run: --kernel by_name --grid 1 --block 1 -- 0.75 zeros:12
// expect: out ~ 1e-6 = 2.117 0.68163876 0.73168887 0.421875 0.71115563 2.1360009 0.55961579
//     0.73168887 0.68163876 0.77337265 0.9085603 0.11420025
//
// run: --kernel directed --grid 1 --block 1 -- 1 zeros:4
// expect: bits = 1051372202 1051372203 1065353215 1065353217
//
// run: --kernel fast --grid 1 --block 1 -- 0.75 zeros:10
// expect: out ~ 1e-5 = 2.117 5.6234133 -0.28768207 -0.4150375 -0.12493874
//     0.68163876 0.73168887 0.93159646 0.48713929 0.25
//
// run: --kernel exponential --grid 1 --block 8 -- 1 zeros:8
// expect: out ~ 4e-7 = 1 2.7230878e+38 1.6458114e-38 1.6052281e-09 inf inf 0 0

extern "C" {
__device__ float __nv_expf(float), __nv_powif(float, int), __nv_erff(float), __nv_hypotf(float, float);
__device__ float __nv_fdiv_rd(float, float), __nv_fdiv_ru(float, float), __nv_fadd_rz(float, float);
__device__ void __nv_sincosf(float, float *, float *);
__device__ float __ocml_log1p_f32(float), __ocml_sincos_f32(float, float *), __ocml_ncdf_f32(float);
__device__ float __ocml_rootn_f32(float, int), __ocml_atan2pi_f32(float, float);
__device__ float __ocml_add_rtp_f32(float, float);
}

__global__ void by_name(float x, float *out)
{
    out[0] = __nv_expf(x);
    __nv_sincosf(x, out + 1, out + 2);
    out[3] = __nv_powif(x, 3);
    out[4] = __nv_erff(x);
    out[5] = __nv_hypotf(x, 2);
    out[6] = __ocml_log1p_f32(x);
    out[8] = __ocml_sincos_f32(x, out + 7);
    out[9] = __ocml_ncdf_f32(x);
    out[10] = __ocml_rootn_f32(x, 3);
    out[11] = __ocml_atan2pi_f32(x, 2);
}

__global__ void directed(float one, int *bits)
{
    bits[0] = __float_as_int(__nv_fdiv_rd(one, 3));
    bits[1] = __float_as_int(__nv_fdiv_ru(one, 3));
    bits[2] = __float_as_int(__nv_fadd_rz(one, -1e-20f));
    bits[3] = __float_as_int(__ocml_add_rtp_f32(one, 1e-20f));
}

__global__ void fast(float x, float *out)
{
    float results[] = {__expf(x), __exp10f(x), __logf(x), __log2f(x),      __log10f(x),
                       __sinf(x), __cosf(x),   __tanf(x), __powf(x, 2.5f), __fdividef(x, 3)};
    memcpy(out, results, sizeof results);
}

// Each end of the range in which a target may scale by one power of two.
__global__ void exponential(float one, float *out)
{
    const float arguments[] = {0, 88.5f, -87, -20.25f, 89, INFINITY, -105, -INFINITY};
    out[threadIdx.x] = expf(one * arguments[threadIdx.x]);
}
