// The source of host-N.awb, where N is the format's version.
extern "C" double cbrt(double);

static volatile double seed = 27;
static double base = cbrt(seed);

namespace shapes {
double grow(int steps, const double *by) { return base + steps * *by; }
}
