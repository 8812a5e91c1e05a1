#pragma once

#include <anywarp/complex/vectors.h>

__ANYWARP_COMPLEX_VECTORS(hip)
static __ANYWARP_ANYWHERE float hipCsqabsf(float2 z) { return z.x * z.x + z.y * z.y; }
static __ANYWARP_ANYWHERE double hipCsqabs(double2 z) { return z.x * z.x + z.y * z.y; }
