#pragma once

#include <stddef.h>

namespace std {
using ::memcmp;
using ::memcpy;
using ::memmove;
using ::memset;
} // namespace std
