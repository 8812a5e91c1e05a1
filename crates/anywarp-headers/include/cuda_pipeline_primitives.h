// A copy is over when it returns, so there is never anything to wait for.
#pragma once
#pragma clang system_header

// `bytes` is 4, 8 or 16, and both addresses are aligned to it. The last `zeros` are not read.
__ANYWARP_DEVICE void __pipeline_memcpy_async(void *__restrict__ to, const void *__restrict__ from,
                                              size_t bytes, size_t zeros = 0) {
  typedef __anywarp_piece<8>::type Pair;
  typedef __anywarp_piece<16>::type Quad;
  if (zeros != 0)
    for (size_t i = 0; i < bytes; i++)
      ((char *)to)[i] = i + zeros < bytes ? ((const char *)from)[i] : 0;
  else if (bytes == 16)
    *(Quad *)to = *(const Quad *)from;
  else if (bytes == 8)
    *(Pair *)to = *(const Pair *)from;
  else
    *(unsigned *)to = *(const unsigned *)from;
}

__ANYWARP_DEVICE void __pipeline_commit() {}
__ANYWARP_DEVICE void __pipeline_wait_prior(size_t) {}
