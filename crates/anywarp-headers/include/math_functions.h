#include "anywarp/math.h"
