#include "anywarp/atomics.h"
