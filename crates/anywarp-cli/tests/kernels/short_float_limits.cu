#include <cuda/std/limits>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <class T> __device__ void describe(float *out) {
  using Limits = cuda::std::numeric_limits<T>;
  constexpr T all[] = {Limits::max(),     Limits::lowest(),      Limits::min(),
                       Limits::epsilon(), Limits::round_error(), Limits::infinity()};
  for (int i = 0; i < 5; i++)
    out[i] = all[i];
  out[5] = isinf((float)all[5]) + isnan((float)Limits::quiet_NaN()), out[6] = Limits::digits;
}

// run: --kernel of_half --grid 1 --block 1 -- zeros:7
// expect: out ~ 1e-6 = 65504 -65504 6.103515625e-5 0.0009765625 0.5 2 11
__global__ void of_half(float *out) { describe<__half>(out); }

// run: --kernel of_bfloat16 --grid 1 --block 1 -- zeros:7
// expect: out ~ 1e-6 = 3.3895314e38 -3.3895314e38 1.17549435e-38 0.0078125 0.5 2 8
__global__ void of_bfloat16(float *out) { describe<__nv_bfloat16>(out); }
