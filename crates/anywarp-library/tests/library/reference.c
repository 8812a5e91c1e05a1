// What each `anywarp.math` function should give, from glibc's 113-bit functions.

typedef __float128 Real;

#define UNARY(name) Real name##f128(Real);
#define BINARY(name) Real name##f128(Real, Real);
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(log)
UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(sqrt) UNARY(cbrt)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(erf) UNARY(erfc)
UNARY(tgamma) UNARY(logb) UNARY(fabs) UNARY(floor) UNARY(rint)
BINARY(pow) BINARY(hypot) BINARY(atan2) BINARY(fmod) BINARY(remainder) BINARY(copysign)
Real lgammaf128_r(Real, int *), frexpf128(Real, int *), ldexpf128(Real, int);
double nextafter(double, double);
float nextafterf(float, float);

#define INF ((Real)__builtin_inf())
#define NOT_A_NUMBER ((Real)__builtin_nan(""))
#define PI acosf128(-1)

static int is_finite(Real x) { return fabsf128(x) < INF; }

static Real sin_pi(Real x) {
  Real turn = remainderf128(x, 2);
  return turn == floorf128(turn) ? copysignf128(0, x) : sinf128(PI * turn);
}

static Real cos_pi(Real x) {
  Real turn = fabsf128(remainderf128(x, 2));
  return turn == 0.5 ? 0 : cosf128(PI * turn);
}

static Real scaled_erfc(Real x) {
  if (!(x > 100))
    return expf128(x * x) * erfcf128(x);
  Real sum = 1, term = 1;
  for (int n = 1; n < 10; n++)
    sum += term *= (1 - 2 * n) / (2 * x * x);
  return sum / (x * sqrtf128(PI));
}

// Newton's method on log(erfc(t)), which is concave, from above the root.
static Real inverse_erfc(Real y) {
  if (y > 1)
    return -inverse_erfc(2 - y);
  if (y == 0 || y == 1)
    return y == 0 ? INF : 0;
  Real target = logf128(y), t = sqrtf128(-target), slope = sqrtf128(PI) / 2;
  for (int i = 0; i < 7; i++) {
    Real tail = erfcf128(t);
    t += (logf128(tail) - target) * tail * expf128(t * t) * slope;
  }
  return t;
}

static Real inverse_erf(Real x) {
  return fabsf128(x) < 1e-11 ? x * sqrtf128(PI) / 2 : inverse_erfc(1 - x);
}

static Real positive_power(Real x, Real y) {
  int undefined = x < 0 || x != x || y != y || (y == 0 && (x == 0 || x == INF)) || (x == 1 && !is_finite(y));
  return undefined ? NOT_A_NUMBER : powf128(fabsf128(x), y);
}

static Real root(Real x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0))
    return NOT_A_NUMBER;
  return copysignf128(powf128(fabsf128(x), 1 / (Real)n), n % 2 ? x : 1);
}

static Real quotient_bits(Real x, Real y) {
  Real a = fabsf128(x), b = fabsf128(y), rest = remainderf128(a, b);
  if (!is_finite(rest) || !is_finite(b))
    return 0;
  int bits = (int)rintf128((fmodf128(a, 128 * b) - rest) / b) % 128;
  return copysignf128(1, x) == copysignf128(1, y) ? bits : -bits;
}

// Distance in units of the last place, in a format of `precision` bits. A wrong NaN, or a wrong sign
// on a zero or an infinity, is infinitely far.
static double ulps(Real exact, double found, int precision) {
  if (exact != exact || found != found)
    return exact != exact && found != found ? 0 : INF;
  if (copysignf128(1, exact) != copysignf128(1, found))
    return INF;
  if (!is_finite(exact) || exact == 0)
    return exact == found ? 0 : INF;
  int largest = precision == 24 ? 127 : 1023;
  Real overflow = ldexpf128(1, largest + 1), a = fabsf128(exact), b = fabsf128(found);
  a = a > overflow ? overflow : a, b = b > overflow ? overflow : b;
  int exponent = logbf128(a);
  exponent = exponent > largest ? largest : exponent < 1 - largest ? 1 - largest : exponent;
  return ldexpf128(fabsf128(a - b), precision - 1 - exponent);
}

// Replaces each of `count` results for `arguments` with its error.
#define REFERENCE(name, value)                                                                     \
  void check_##name(const double *arguments, double *results, int count, int precision) {          \
    Real x = arguments[0], y = arguments[1], z = arguments[2], w = arguments[3];                   \
    int n = 0;                                                                                     \
    Real exact = (value);                                                                          \
    for (int i = 0; i < count; i++)                                                                \
      results[i] = ulps(exact, results[i], precision);                                             \
  }
#define SAME1(name) REFERENCE(name, name##f128(x))
#define SAME2(name) REFERENCE(name, name##f128(x, y))

SAME1(exp) SAME1(exp2) SAME1(exp10) SAME1(expm1) SAME1(sinh) SAME1(cosh) SAME1(tanh) SAME1(log)
SAME1(log2) SAME1(log10) SAME1(log1p) SAME1(asinh) SAME1(acosh) SAME1(atanh) SAME1(cbrt) SAME1(sin)
SAME1(cos) SAME1(tan) SAME1(asin) SAME1(acos) SAME1(atan) SAME1(erf) SAME1(erfc) SAME1(tgamma)
SAME1(logb) SAME2(pow) SAME2(hypot) SAME2(atan2) SAME2(fmod) SAME2(remainder)
REFERENCE(powr, positive_power(x, y))
REFERENCE(pown, powf128(x, y))
REFERENCE(rootn, root(x, y))
REFERENCE(rsqrt, 1 / sqrtf128(x))
REFERENCE(rcbrt, 1 / cbrtf128(x))
REFERENCE(rhypot, 1 / hypotf128(x, y))
REFERENCE(norm4d, hypotf128(hypotf128(x, y), hypotf128(z, w)))
REFERENCE(rnorm4d, 1 / hypotf128(hypotf128(x, y), hypotf128(z, w)))
REFERENCE(sinpi, sin_pi(x))
REFERENCE(cospi, cos_pi(x))
REFERENCE(tanpi, sin_pi(x) / cos_pi(x))
REFERENCE(erfcx, scaled_erfc(x))
REFERENCE(normcdf, erfcf128(-x / sqrtf128(2)) / 2)
REFERENCE(erfinv, inverse_erf(x))
REFERENCE(erfcinv, inverse_erfc(x))
REFERENCE(normcdfinv, 0 - sqrtf128(2) * inverse_erfc(2 * x))
REFERENCE(lgamma, lgammaf128_r(x, &n))
REFERENCE(lgamma_sign, x != x || (x <= 0 && x == floorf128(x)) ? 0 : (lgammaf128_r(x, &n), n))
REFERENCE(ldexp, ldexpf128(x, y))
REFERENCE(frexp, frexpf128(x, &n))
REFERENCE(frexp_exponent, is_finite(x) ? (frexpf128(x, &n), n) : 0)
REFERENCE(ilogb, x == 0 ? -0x1p31 : is_finite(x) ? logbf128(x) : 0x1p31 - 1)
REFERENCE(nextafter, precision == 24 ? nextafterf(x, y) : nextafter(x, y))
REFERENCE(remquo_quotient, quotient_bits(x, y))
