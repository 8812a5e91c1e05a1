#pragma once

#include <endian.h>

typedef long ssize_t;
typedef long off_t;
typedef unsigned char u_char;
typedef unsigned char u_int8_t;
typedef unsigned short u_int16_t;
typedef unsigned u_int32_t;
typedef unsigned long u_int64_t;
// It is not in the prelude, since programs give the name other types.
typedef unsigned long ulong;
