// What a kernel cannot use. Each is declared, so that only the kernels which reach it are refused.
#pragma once

#define __ANYWARP_REFUSED(message) __attribute__((error(message)))

// The front end puts a call of one of these in the place of a body that does not compile.
__host__ __device__ __attribute__((noreturn)) void __anywarp_host_code() __ANYWARP_REFUSED(
    "this function was left out, since it needs what only the host has");
__host__ __device__ __attribute__((noreturn)) void __anywarp_library() __ANYWARP_REFUSED(
    "this function was left out, since it needs a header that was not found");
__host__ __device__ __attribute__((noreturn)) void __anywarp_launch() __ANYWARP_REFUSED(
    "dynamic parallelism, a launch from a kernel, is not supported");
__host__ __device__ __attribute__((noreturn)) void __anywarp_texture() __ANYWARP_REFUSED(
    "textures and surfaces are not supported");
struct __anywarp_anything {
  template <class T> __ANYWARP_ANYWHERE operator T() const { __anywarp_host_code(); }
};
static constexpr __anywarp_anything __anywarp_host_value = {};

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
#ifdef __HIP__
typedef struct __hip_texture *hipTextureObject_t;
typedef struct __hip_surface *hipSurfaceObject_t;
enum hipSurfaceBoundaryMode { hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp };
#endif

#define __ANYWARP_SAMPLING(name, what)                                                             \
  template <class T = float, class... A>                                                           \
  __device__ T name(const A &...) __ANYWARP_REFUSED(what " (`" #name "`) is not supported");
#define __ANYWARP_TEXTURE(name)                                                                    \
  __ANYWARP_SAMPLING(name, "a texture operation")                                                  \
  __ANYWARP_SAMPLING(name##Lod, "a texture operation")                                             \
  __ANYWARP_SAMPLING(name##Grad, "a texture operation")
#define __ANYWARP_SURFACE(name)                                                                    \
  __ANYWARP_SAMPLING(name##read, "a surface operation")                                            \
  __ANYWARP_SAMPLING(name##write, "a surface operation")
#define __ANYWARP_LAYERS(kind, name) kind(name) kind(name##Layered)
__ANYWARP_SAMPLING(tex1Dfetch, "a texture operation")
__ANYWARP_SAMPLING(tex2Dgather, "a texture operation")
__ANYWARP_LAYERS(__ANYWARP_TEXTURE, tex1D)
__ANYWARP_LAYERS(__ANYWARP_TEXTURE, tex2D)
__ANYWARP_LAYERS(__ANYWARP_TEXTURE, texCubemap)
__ANYWARP_TEXTURE(tex3D)
__ANYWARP_LAYERS(__ANYWARP_SURFACE, surf1D)
__ANYWARP_LAYERS(__ANYWARP_SURFACE, surf2D)
__ANYWARP_LAYERS(__ANYWARP_SURFACE, surfCubemap)
__ANYWARP_SURFACE(surf3D)
