// The names of CUDA's warp matrix functions. A kernel that calls one is refused.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define __ANYWARP_MATRIX_FUNCTION(name)                                                            \
  template <class... A> __device__ void name(A &&...)                                              \
      __ANYWARP_REFUSED("a tensor-core operation (`" #name "`) is not supported");

namespace nvcuda {
namespace wmma {
struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}
namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
} // namespace precision
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
} // namespace experimental

template <class T> struct __anywarp_storage { typedef T type; };
template <> struct __anywarp_storage<precision::tf32> { typedef float type; };
template <> struct __anywarp_storage<experimental::precision::u4> { typedef unsigned type; };
template <> struct __anywarp_storage<experimental::precision::s4> { typedef int type; };
template <> struct __anywarp_storage<experimental::precision::b1> { typedef unsigned type; };

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment {
  typedef T element_type;
  typedef typename __anywarp_storage<T>::type storage_element_type;
  enum { num_elements = M * N / 32, num_storage_elements = num_elements };
  storage_element_type x[num_elements];
};

__ANYWARP_MATRIX_FUNCTION(fill_fragment)
__ANYWARP_MATRIX_FUNCTION(load_matrix_sync)
__ANYWARP_MATRIX_FUNCTION(store_matrix_sync)
__ANYWARP_MATRIX_FUNCTION(mma_sync)
__ANYWARP_MATRIX_FUNCTION(bmma_sync)

// The nearest number with 10 bits of fraction, ties away from zero.
__ANYWARP_DEVICE float __float_to_tf32(float x) {
  return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu) : x;
}
} // namespace wmma
} // namespace nvcuda
