#pragma once
#define CU_COMPLEX_H_

#include "anywarp/complex/vectors.h"

__ANYWARP_COMPLEX_VECTORS(cu)
