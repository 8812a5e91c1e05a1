#include <anywarp/vector_types.h>
