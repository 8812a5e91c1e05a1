// Results and types that CUDA's Math API documents.

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __forceinline__ inline __attribute__((always_inline))
#include <anywarp/math.h>

#define HAS_TYPE(type, ...) static_assert(__is_same(decltype(__VA_ARGS__), type), "")
#define CHECK(...) checks++, failed[__LINE__] |= !(__VA_ARGS__)

extern "C" __device__ int run(unsigned char *failed, void *, void *) {
  HAS_TYPE(float, exp(1.0f) + sqrt(1.0f) + pow(1.0f, 2) + abs(1.0f) + fma(1.0f, 1.0f, 1.0f));
  HAS_TYPE(double, exp(1));
  HAS_TYPE(double, pow(1.0f, 2.0));
  HAS_TYPE(double, fmax(1, 1.0f));
  HAS_TYPE(double, min(1.0f, 2.0));
  HAS_TYPE(unsigned, min(1, 2u));
  HAS_TYPE(int, max((char)1, (short)2));
  HAS_TYPE(long, abs(1L));
  int checks = 0, n;
  float a, b;

  CHECK(sqrt(9) == 3 && pow(2, 10) == 1024 && pow(2.0f, -2) == 0.25f && rsqrtf(4) == 0.5f);
  CHECK(min(-1, 2u) == 2 && max(-1LL, 0LL) == 0 && ullmax(1, -1) == ~0ull && abs(-3) == 3);
  CHECK(fminf(NAN, 1) == 1 && max(1.0, (double)NAN) == 1 && fdimf(3, 1) == 2 && isnan(fdim(NAN, 1)));
  CHECK(roundf(-2.5f) == -3 && rintf(2.5f) == 2 && lround(2.5) == 3 && llrintf(3.5f) == 4);
  CHECK(frexpf(8, &n) == 0.5f && n == 4 && ldexp(1, 3) == 8 && scalblnf(1, 1L << 40) == INFINITY);
  CHECK(remquof(-7, 2, &n) == 1 && n == -4 && fmod(7, 4) == 3);
  CHECK(modff(-INFINITY, &a) == 0 && a == -INFINITY && modf(2.25f, &a) == 0.25f && a == 2);
  CHECK((sincospif(0.5f, &a, &b), a == 1 && b == 0) && (__sincosf(0, &a, &b), a == 0 && b == 1));
  CHECK(ilogbf(NAN) == FP_ILOGBNAN && ilogb(0) == FP_ILOGB0 && ilogbf(INFINITY) == 2147483647);
  CHECK(fpclassify(1e-40f) == FP_SUBNORMAL && signbit(-0.0) && isfinite(1) && !isless(NAN, 1));
  CHECK(isless(16777216, 16777217) && isunordered(1.0, NAN));
  CHECK(norm3df(2, 3, 6) == 7 && rnorm4d(1.0, 1.0, 1.0, 1.0) == 0.5 && normcdff(0) == 0.5f);
  CHECK(__saturatef(NAN) == 0 && __saturatef(2) == 1 && __fdividef(1, 4) == 0.25f);
  CHECK(__fmaf_rn(4097, 4097, -16785408) == 1 && __fadd_rn(__fmul_rn(4097, 4097), -16785408) == 0);

  CHECK(__float_as_uint(-0.0f) == 1u << 31 && __longlong_as_double(1) == 4.9e-324);
  CHECK(__double2hiint(-2.0) == -0x40000000 && __double2loint(__hiloint2double(0, -1)) == -1);
  CHECK(__hiloint2double(0x3ff00000, 0) == 1 && __double2hiint(__hiloint2double(0, -1)) == 0);
  CHECK(__float2int_rn(2.5f) == 2 && __float2int_ru(-1.5f) == -1 && __float2int_rd(-1.5f) == -2);
  CHECK(__float2uint_rz(-5) == 0 && __double2int_rn(1e30) == 2147483647);
  CHECK(__int2float_rz(2147483647) == 2147483520 && __int2float_ru(2147483647) == 2147483648.0f);
  CHECK(__int2float_rd(-16777217) == -16777218 && __int2float_ru(-16777219) == -16777218);
  CHECK(__uint2float_rd(~0u) == 4294967040.0f && __uint2float_ru(0x80000001) == 2147483904.0f);
  CHECK(__ull2double_rz(~0ull) == 18446744073709549568.0 && __ll2float_rz(0) == 0);
  CHECK(__double2float_rz(1e300) == 3.40282347e38f && __double2float_rd(-1e-300) == -1e-45f);
  CHECK(__double2float_ru(1 + 1e-12) == nextafterf(1, 2) && isnan(__double2float_rz(NAN)));

  CHECK(__popc(0xf0) == 4 && __clz(0) == 32 && __clzll(1) == 63 && __ffs(0) == 0 && __ffsll(8) == 4);
  CHECK(__brev(1) == 1u << 31 && __brevll(2) == 1ull << 62);
  CHECK(__mulhi(-1, 1) == -1 && __umulhi(~0u, ~0u) == ~1u && __umul64hi(~0ull, 2) == 1);
  CHECK(__mul24(0x1ffffff, 3) == -3 && __umul24(0x1000002, 3) == 6 && __mul64hi(-1, 1) == -1);
  CHECK(__hadd(-3, 0) == -2 && __rhadd(-3, 0) == -1 && __uhadd(~0u, ~0u) == ~0u);
  CHECK(__sad(-2, 3, 1) == 6 && __usad(1, ~0u, 0) == ~1u);
  CHECK(__byte_perm(0x33221100, 0x77665544, 0x0f42) == 0x00774422);
  CHECK(__funnelshift_l(0x80000000, 1, 33) == 3 && __funnelshift_r(2, 1, 1) == 0x80000001);
  CHECK(__funnelshift_lc(5, 6, 40) == 5 && __funnelshift_rc(5, 6, 40) == 6);
  return checks;
}
