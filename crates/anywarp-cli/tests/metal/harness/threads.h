// What the stand-ins for air.* need of the scheduler. It is linked into each kernel's library.
#include <stdint.h>

enum { LANES = 32, JUNK = 0xdeadbeef };

// What the lanes that reached one call together have offered.
struct meeting {
    uint32_t lanes, values[LANES];
};

unsigned own_lane(void);
const struct meeting *meet(uint32_t value);
void wait_for_threadgroup(void);
// Ends the launch with this problem.
_Noreturn void fail(const char *problem);
