// OpenCL C's types and constants. clang declares the built-in functions as they are used.
#pragma clang system_header

#if __OPENCL_C_VERSION__ >= 200
#define __opencl_c_atomic_scope_all_devices 1
#endif

#include "opencl-c-base.h"
#include "target.h"

// These take a third of the time that a small program needs, so a first attempt goes without.
#if defined cl_intel_subgroups && !defined __ANYWARP_FIRST_ATTEMPT
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#include "opencl_intel.h"
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif

#define __OPENCL_VERSION__ (__OPENCL_C_VERSION__ < 120 ? 120 : __OPENCL_C_VERSION__)

// clang accepts images, pipes and queues, so that only the kernels which use them are refused. A
// program that asks is told that there are none.
#ifndef __ANYWARP_SHOW_REFUSED
#undef __opencl_c_images
#undef __opencl_c_read_write_images
#undef __opencl_c_3d_image_writes
#undef __opencl_c_pipes
#undef __opencl_c_device_enqueue
#undef cl_khr_3d_image_writes
#undef cl_khr_depth_images
#undef cl_khr_gl_msaa_sharing
#undef cl_khr_mipmap_image
#undef cl_khr_mipmap_image_writes
#endif
