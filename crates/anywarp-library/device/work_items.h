// A launch's groups are all the same size. These leave out its global offset.
#pragma once

#include "common.h"

#define IMPORT(result, identifier, parameters, symbol)                                             \
  __attribute__((const)) result identifier parameters __asm__("anywarp." symbol);

#define INDEX(name, symbol, beyond)                                                                \
  IMPORT(u32, name##_x, (), symbol ".x")                                                           \
  IMPORT(u32, name##_y, (), symbol ".y")                                                           \
  IMPORT(u32, name##_z, (), symbol ".z")                                                           \
  INLINE i64 name(u32 d) {                                                                         \
    return select(d == 0, name##_x(),                                                              \
                  select(d == 1, name##_y(), select(d == 2, name##_z(), beyond)));                 \
  }
INDEX(thread_id, "thread.id", 0u)
INDEX(block_id, "block.id", 0u)
INDEX(block_dim, "block.dim", 1u)
INDEX(grid_dim, "grid.dim", 1u)
IMPORT(u32, dimensions, (), "dimensions")

// Signed, so that the arithmetic is known not to wrap.
INLINE i64 global_id(u32 d) { return block_id(d) * block_dim(d) + thread_id(d); }
INLINE i64 global_size(u32 d) { return grid_dim(d) * block_dim(d); }
INLINE i64 local_linear_id() {
  return (thread_id(2) * block_dim(1) + thread_id(1)) * block_dim(0) + thread_id(0);
}
