#pragma once

#include <stddef.h>

// As with glibc. It is not in the prelude, since programs give the name other types.
typedef unsigned long ulong;

namespace std {
using ::abs;
using ::free;
using ::labs;
using ::llabs;
using ::malloc;
} // namespace std
