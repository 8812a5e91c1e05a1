// The device API is in the prelude. This adds the C headers that programs count on it to include.
#pragma once

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CUDART_VERSION 12090
