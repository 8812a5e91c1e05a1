#include "anywarp/threads.h"
