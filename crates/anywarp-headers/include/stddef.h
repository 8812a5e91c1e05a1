#pragma once

#define offsetof(type, member) __builtin_offsetof(type, member)

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
} // namespace std
