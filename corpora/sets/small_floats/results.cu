// One function, for both a kernel with our headers and a host program with NVIDIA's.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>
#include <string.h>

#define BOTH static inline __host__ __device__
typedef unsigned long long Bits;
constexpr int RESULTS = 400;

template <class To, class From> BOTH To bits_as(From from)
{
    To to = {};
    memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

// All NaNs count as one.
template <class T> BOTH Bits bits(T x) { return bits_as<Bits>(x); }
BOTH Bits bits(float x) { return x != x ? ~0u : bits_as<unsigned>(x); }
BOTH Bits bits(__half x) { return bits(__half2float(x)); }
BOTH Bits bits(__nv_bfloat16 x) { return bits(__bfloat162float(x)); }
BOTH Bits bits(__half2 a) { return bits(a.x) << 32 | bits(a.y); }
BOTH Bits bits(__nv_bfloat162 a) { return bits(a.x) << 32 | bits(a.y); }

#ifdef __ANYWARP__
#define PUT(...) *out++ = bits(__VA_ARGS__);
#else
#include <stdio.h>
static bool names;
#define PUT(...) *out++ = bits(__VA_ARGS__), names && fprintf(stderr, "%s\n", #__VA_ARGS__);
#endif

#define MODES(name, x) PUT(name##_rn(x)) PUT(name##_rz(x)) PUT(name##_ru(x)) PUT(name##_rd(x))
// NVIDIA has no host code for the other ways from an integer to a bfloat16.
#define NEAREST(name, x) PUT(name##_rn(x))
#define COMPARE(test) PUT(__h##test(a, b)) PUT(__h##test##u(a, b)) PUT(__h##test##2(pair, other))  \
    PUT(__hb##test##2(pair, other)) PUT(__h##test##u2_mask(pair, other))
#define ARITHMETIC(name) PUT(name(a, b)) PUT(name##_sat(a, b)) PUT(name##2(pair, other))
#define SHORT(name, One, Two, WHOLE)                                                               \
    {                                                                                              \
        One a = __ushort_as_##name(word), b = __ushort_as_##name(word >> 16);                      \
        Two pair(a, b), other(b, __hneg(a));                                                       \
        MODES(__float2##name, f) WHOLE(__short2##name, short(word)) WHOLE(__ushort2##name, word)   \
        WHOLE(__int2##name, int(whole)) WHOLE(__uint2##name, unsigned(whole))                      \
        WHOLE(__ll2##name, whole) WHOLE(__ull2##name, whole) PUT(__double2##name(d))               \
        PUT(__##name##2char_rz(a)) PUT(__##name##2uchar_rz(a)) PUT(__##name##2short_rz(a))         \
        PUT(__##name##2ushort_rz(a)) PUT(__##name##2int_rz(a)) PUT(__##name##2uint_rz(a))          \
        PUT(__##name##2ll_rz(a)) PUT(__##name##2ull_rz(a)) PUT(__##name##2float(a))                \
        COMPARE(eq) COMPARE(ne) COMPARE(lt) COMPARE(le) COMPARE(gt) COMPARE(ge)                    \
        ARITHMETIC(__hadd) ARITHMETIC(__hsub) ARITHMETIC(__hmul) PUT(__hdiv(a, b))                 \
        PUT(__hmax(a, b)) PUT(__hmin(a, b)) PUT(__hmax_nan(a, b)) PUT(__hmin_nan(a, b))            \
        PUT(__habs(a)) PUT(__hisinf(a)) PUT(__hisnan2(pair)) PUT(__lowhigh2highlow(pair))          \
        PUT(a * b - a) PUT(a != b) PUT(pair != other) PUT(pair / other) PUT(bool(a)) PUT(int(a))   \
        PUT(__nv_fp8_e4m3(a)) PUT(__nv_fp8x2_e5m2(pair)) PUT(__nv_fp4x4_e2m1(pair, other))         \
    }
#define BYTE(format, One)                                                                          \
    PUT(__nv_cvt_float_to_fp8(f, __NV_NOSAT, format))                                              \
    PUT(__half(__nv_cvt_fp8_to_halfraw(__nv_cvt_double_to_fp8(d, __NV_SATFINITE, format), format)))\
    PUT(__half(__nv_cvt_fp8_to_halfraw(word, format))) SMALL(One)
#define SMALL(One)                                                                                 \
    PUT(One(f)) PUT(float(One(d))) PUT(One(int(whole))) PUT(float(bits_as<One>(word)))             \
    PUT(int(bits_as<One>(word))) PUT((unsigned char)bits_as<One>(word))

BOTH void evaluate(const Bits *in, Bits *out)
{
    unsigned word = in[0];
    float f = bits_as<float>(in[1]);
    double d = bits_as<double>(in[2]);
    long long whole = in[3];
    SHORT(half, __half, __half2, MODES)
    SHORT(bfloat16, __nv_bfloat16, __nv_bfloat162, NEAREST)
    BYTE(__NV_E4M3, __nv_fp8_e4m3)
    BYTE(__NV_E5M2, __nv_fp8_e5m2)
    SMALL(__nv_fp8_e8m0)
    SMALL(__nv_fp4_e2m1)
    PUT(__nv_cvt_float_to_fp4(f, __NV_E2M1, cudaRoundZero))
    PUT(__nv_cvt_float_to_e8m0(f, __NV_NOSAT, cudaRoundZero))
    PUT(__nv_fp8x4_e4m3(make_float4(f, -f, 1, d)))
    PUT(float4(bits_as<__nv_fp4x4_e2m1>(word)).w)
}

#ifdef __ANYWARP__
__global__ void results(const Bits *in, Bits *out)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    evaluate(in + 4 * at, out + RESULTS * at);
}
#else
int main()
{
    Bits in[4], out[RESULTS] = {};
    for (names = true; fread(in, sizeof in, 1, stdin); names = false)
        evaluate(in, out), fwrite(out, sizeof out, 1, stdout);
}
#endif
