// The one function of glibc 2.36 that LLVM's and libstdc++'s archives call. With this in its place,
// the compiler runs on glibc 2.34.
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

uint32_t arc4random(void)
{
    uint32_t number;
    if (getentropy(&number, sizeof number) != 0)
        abort();
    return number;
}
