#include "check.h"

#if !defined(cl_khr_fp64) || !defined(cl_khr_fp16) || !defined(cl_khr_int64_base_atomics) ||       \
    !defined(cl_khr_byte_addressable_store) || !defined(__opencl_c_generic_address_space) ||       \
    !defined(__opencl_c_int64) || !__ENDIAN_LITTLE__ || __OPENCL_VERSION__ != 300
#error a supported feature is not announced
#endif
#if defined(__IMAGE_SUPPORT__) || defined(__opencl_c_images) || defined(__opencl_c_pipes) ||       \
    defined(cl_khr_depth_images) || defined(cl_khr_3d_image_writes) || defined(__CUDA_ARCH__)
#error an unsupported feature is announced
#endif

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable

inline int plain(int x) { return x + 1; }
inline __attribute__((noinline)) int out_of_line(int x) { return x + 2; }
extern inline int external(int x) { return x + 3; }
int factorial(int n) { return n ? n * factorial(n - 1) : 1; }

//! run: functions arg=33
kernel void functions(global int *done, int count) {
  int sum = plain(out_of_line(external(0)));
  CHECK(sum == 6 && factorial(5) == 120 && (char)200 < 0 && sizeof(size_t) == 8);
  CHECK(1 << count == 2);
  *done = 1;
}
//! lacks: norecurse

constant sampler_t nearest = CLK_FILTER_NEAREST;
//! refuse-somewhere: images parameter `image` of `images` is `__read_only image2d_t`
kernel void images(global float4 *out, image2d_t image) {
  *out = read_imagef(image, nearest, (int2)0); //! refuse: images an image is not supported
}
