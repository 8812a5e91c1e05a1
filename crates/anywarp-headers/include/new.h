#pragma once

#include <stddef.h>

// Every form of `new` gives null when the heap is full.
namespace std {
struct nothrow_t {};
static constexpr nothrow_t nothrow{};
enum class align_val_t : size_t;
} // namespace std

__device__ void *operator new(size_t, const std::nothrow_t &) noexcept;
__device__ void *operator new[](size_t, const std::nothrow_t &) noexcept;
