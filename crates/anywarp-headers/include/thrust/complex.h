#include <anywarp/complex/functions.h>
