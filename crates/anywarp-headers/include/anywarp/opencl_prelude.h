// OpenCL C's types and constants. clang declares the built-in functions as they are used.
#pragma clang system_header

#if __OPENCL_C_VERSION__ >= 200
#define __opencl_c_atomic_scope_all_devices 1
#endif

#include "opencl-c-base.h"
#include "target.h"

#define __OPENCL_VERSION__ (__OPENCL_C_VERSION__ < 120 ? 120 : __OPENCL_C_VERSION__)

// clang accepts images and pipes, so that only the kernels which use them are refused. A program
// that asks is told that there are none.
#undef __opencl_c_images
#undef __opencl_c_read_write_images
#undef __opencl_c_pipes
