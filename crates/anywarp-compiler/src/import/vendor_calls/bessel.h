// Bessel functions, in double precision. Near a zero the error is absolute, about 1e-15.
//
// The files of this folder are compiled as one CUDA source.

#define LOCAL static __device__

// Above this, twenty terms of Hankel's expansions are exact to the last place.
constexpr double large_argument = 25;

// The sums of the expansion's terms of order 0 or 1, by their positions modulo 4.
struct Hankel {
  double sums[4] = {1, 0, 0, 0};
  __device__ Hankel(int order, double x) {
    double term = 1;
    for (int k = 1; k <= 20; k++) {
      term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
      sums[k % 4] += term;
    }
  }
};

struct Bessel {
  double j0, j1, y0, y1, jn;
};

LOCAL Bessel bessel_of_large(double x) {
  double s = sin(x), c = cos(x), size = 0.5 * M_2_SQRTPI * rsqrt(x);
  Hankel even(0, x), odd(1, x);
  double p0 = even.sums[0] - even.sums[2], q0 = even.sums[1] - even.sums[3];
  double p1 = odd.sums[0] - odd.sums[2], q1 = odd.sums[1] - odd.sums[3];
  return {size * (p0 * (c + s) - q0 * (s - c)), size * (p1 * (s - c) + q1 * (c + s)),
          size * (p0 * (s - c) + q0 * (c + s)), size * (q1 * (s - c) - p1 * (c + s))};
}

// Miller's recurrence downwards, scaled by 1 = J0 + 2 J2 + 2 J4 + ..., and Neumann's series for Y.
LOCAL Bessel bessel_by_recurrence(int n, double x) {
  double logarithm = log(x) - M_LN2 + 0.57721566490153286061;
  if (x < 0x1p-40) {
    double jn = 1;
    for (int k = 1; k <= n && jn != 0; k++)
      jn *= x / 2 / k;
    return {1, x / 2, M_2_PI * logarithm, -M_2_PI / x, jn};
  }
  double top = fmax(x, n), above = 0, here = 1, total = 0, sum0 = 0, sum1 = 0, jn = 0;
  for (long k = (long)(top + 6 * sqrt(top)) / 2 + 12; k > 0; k--) {
    // `here` is J(2k) and `above` is J(2k + 1).
    double below = 4 * k / x * here - above, weight = (k % 2 ? -1.0 : 1.0) / k;
    total += 2 * here, sum0 += weight * here, sum1 += weight * (below - above);
    jn = n == 2 * k ? here : n == 2 * k - 1 ? below : jn;
    here = (4 * k - 2) / x * below - here, above = below;
    double shrink = fabs(here) > 0x1p500 ? 0x1p-500 : 1;
    here *= shrink, above *= shrink, total *= shrink, sum0 *= shrink, sum1 *= shrink, jn *= shrink;
  }
  total += here;
  double j0 = here / total, j1 = above / total;
  return {j0, j1, M_2_PI * (logarithm * j0 - 2 * sum0 / total),
          M_2_PI * (logarithm * j1 - j0 / x + sum1 / total), n == 0 ? j0 : jn / total};
}

// From the orders 0 and 1 to n.
LOCAL double raise_order(int n, double x, double here, double above) {
  for (int k = 0; k < n && !isinf(here); k++) {
    double next = 2 * (k + 1.0) / x * above - here;
    here = above, above = next;
  }
  return here;
}

// As in CUDA, a negative order gives NaN.
LOCAL double bessel_j(int n, double x) {
  double a = fabs(x), value = 0;
  if (n < 0 || isnan(x))
    return NAN;
  if (a <= large_argument || a <= n) {
    value = bessel_by_recurrence(n, a).jn;
  } else if (!isinf(a)) {
    Bessel low = bessel_of_large(a);
    value = raise_order(n, a, low.j0, low.j1);
  }
  return n % 2 && signbit(x) ? -value : value;
}

LOCAL double bessel_y(int n, double x) {
  if (n < 0 || !(x >= 0))
    return NAN;
  if (x == 0 || isinf(x))
    return x == 0 ? -INFINITY : 0;
  Bessel low = x > large_argument ? bessel_of_large(x) : bessel_by_recurrence(0, x);
  return raise_order(n, x, low.y0, low.y1);
}

// The modified function, of order 0 or 1.
LOCAL double bessel_i(int order, double x) {
  double a = fabs(x), sum = order ? a / 2 : 1;
  if (a > large_argument && !isinf(a)) {
    Hankel series(order, a);
    double half = exp(a / 2), *sums = series.sums;
    sum = (sums[0] - sums[1] + sums[2] - sums[3]) * rsqrt(2 * M_PI) * rsqrt(a) * half * half;
  } else {
    double term = sum;
    for (int k = 1; k <= 48; k++)
      sum += term *= a * a / (4 * k * (k + order));
  }
  return order ? copysign(sum, x) : sum;
}
