// Stand-ins for air.*: all that the back end declares, and what the calibration's kernels do.
// Where Metal's specification leaves a result undefined, it is junk.

#include "threads.h"

#include <math.h>

typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;

#define JOIN(a, b) a##b
#define UNIQUE(counter) JOIN(stand_in_, counter)
#define NAMED(id, result, name, ...) \
    result id(__VA_ARGS__) __asm__("air." name); \
    result id(__VA_ARGS__)
#define AIR(result, name, ...) NAMED(UNIQUE(__COUNTER__), result, name, __VA_ARGS__)
#define CAST(type, value) ((union { __typeof__(value) from; type to; }){value}.to)

// Barriers and SIMD-groups.

enum { THREADGROUP_SCOPE = 1, DEVICE_SCOPE = 2 };

AIR(void, "wg.barrier", u32 flags, u32 scope) { wait_for_threadgroup(); }
AIR(void, "simdgroup.barrier", u32 flags, u32 scope) { meet(0); }
AIR(void, "atomic.fence", u32 flags, u32 order, u32 scope) {}

static u32 shuffle(u32 value, unsigned lane) {
    const struct meeting *met = meet(value);
    return lane < LANES && met->lanes >> lane & 1 ? met->values[lane] : JUNK;
}

static u32 shuffle_down(u32 value, unsigned distance) {
    return shuffle(value, own_lane() + distance < LANES ? own_lane() + distance : own_lane());
}

AIR(u32, "simd_shuffle.u.i32", u32 value, uint16_t lane) { return shuffle(value, lane); }
AIR(u32, "simd_shuffle.s.i32", u32 value, uint16_t lane) { return shuffle(value, lane); }
AIR(u32, "simd_shuffle_down.u.i32", u32 value, uint16_t by) { return shuffle_down(value, by); }
AIR(float, "simd_shuffle_down.f32", float value, uint16_t by) {
    return CAST(float, shuffle_down(CAST(u32, value), by));
}

// Combines the values of the lanes below `end` that are present.
#define FOLD(name, type, end, first, next) \
    AIR(type, name, type own) { \
        const struct meeting *met = meet(CAST(u32, own)); \
        type total = first; \
        for (unsigned lane = 0; lane < (end); lane++) { \
            type value = CAST(type, met->values[lane]); \
            if (met->lanes >> lane & 1) total = next; \
        } \
        return total; \
    }
FOLD("simd_sum.f32", float, LANES, 0, total + value)
FOLD("simd_max.f32", float, LANES, -INFINITY, fmaxf(total, value))
FOLD("simd_sum.s.i32", u32, LANES, 0, total + value)
FOLD("simd_prefix_exclusive_sum.s.i32", u32, own_lane(), 0, total + value)
FOLD("simd_prefix_inclusive_sum.s.i32", u32, own_lane() + 1, 0, total + value)

// Only the lowest bit of an i1 is passed.
AIR(u64, "simd_ballot.i64", u32 vote) {
    const struct meeting *met = meet(vote & 1);
    u32 votes = 0;
    for (unsigned lane = 0; lane < LANES; lane++) votes |= (met->values[lane] & 1) << lane;
    return votes & met->lanes;
}

// Atomics. One thread runs at a time.

static void check(const void *address, u32 order, u32 scope, u32 expected_scope) {
    if ((uintptr_t)address % 4) fail("an atomic is not aligned");
    if (order != 0) fail("an atomic is not relaxed");
    if (scope != expected_scope) fail("an atomic has the wrong scope for its memory");
}

#define UPDATE(space, SCOPE, name, type, next) \
    AIR(type, "atomic." space "." name, type *address, type value, u32 order, u32 scope) { \
        check(address, order, scope, SCOPE); \
        const type old = *address; \
        *address = next; \
        return old; \
    }
#define ATOMICS(space, SCOPE) \
    UPDATE(space, SCOPE, "store.i32", u32, value) \
    UPDATE(space, SCOPE, "xchg.i32", u32, value) \
    UPDATE(space, SCOPE, "add.u.i32", u32, old + value) \
    UPDATE(space, SCOPE, "sub.u.i32", u32, old - value) \
    UPDATE(space, SCOPE, "and.u.i32", u32, old & value) \
    UPDATE(space, SCOPE, "or.u.i32", u32, old | value) \
    UPDATE(space, SCOPE, "xor.u.i32", u32, old ^ value) \
    UPDATE(space, SCOPE, "min.s.i32", i32, old < value ? old : value) \
    UPDATE(space, SCOPE, "min.u.i32", u32, old < value ? old : value) \
    UPDATE(space, SCOPE, "max.s.i32", i32, old > value ? old : value) \
    UPDATE(space, SCOPE, "max.u.i32", u32, old > value ? old : value) \
    AIR(u32, "atomic." space ".load.i32", u32 *address, u32 order, u32 scope) { \
        check(address, order, scope, SCOPE); \
        return *address; \
    } \
    AIR(u32, "atomic." space ".cmpxchg.weak.i32", u32 *address, u32 *expected, u32 value, \
        u32 success, u32 failure, u32 scope) { \
        check(address, success | failure, scope, SCOPE); \
        const u32 old = *address; \
        if (old == *expected) *address = value; \
        return *expected = old; \
    }
ATOMICS("global", DEVICE_SCOPE)
ATOMICS("local", THREADGROUP_SCOPE)
UPDATE("global", DEVICE_SCOPE, "add.f32", float, old + value)

// Floating point.

static float flush(float x) {
    return CAST(u32, x) & 0x7f800000 ? x : CAST(float, CAST(u32, x) & 0x80000000);
}

float exp10f(float);

#define UNARY(name, function) AIR(float, name ".f32", float x) { return flush(function(flush(x))); }
UNARY("sqrt", sqrtf)
UNARY("fabs", fabsf)
UNARY("floor", floorf)
UNARY("ceil", ceilf)
UNARY("trunc", truncf)
UNARY("rint", rintf)
UNARY("round", roundf)
UNARY("exp", expf)
UNARY("fast_exp", expf)
UNARY("fast_exp10", exp10f)
UNARY("fast_log", logf)
UNARY("fast_log2", log2f)
UNARY("fast_log10", log10f)
UNARY("fast_sin", sinf)
UNARY("fast_cos", cosf)
AIR(float, "fmin.f32", float x, float y) { return isnan(x) || y < x ? y : x; }
AIR(float, "fmax.f32", float x, float y) { return isnan(x) || y > x ? y : x; }
AIR(float, "fma.f32", float x, float y, float z) { return fmaf(x, y, z); }

// On x86-64, LLVM 14 passes a half as its bits, and calls these two to convert it.
float __gnu_h2f_ieee(uint16_t x) { return CAST(_Float16, x); }
uint16_t __gnu_f2h_ieee(float x) { return CAST(uint16_t, (_Float16)x); }

// 113 bits hold the sum exactly.
AIR(uint16_t, "fma.f16", uint16_t x, uint16_t y, uint16_t z) {
    const __float128 product = (__float128)CAST(_Float16, x) * CAST(_Float16, y);
    return CAST(uint16_t, (_Float16)(product + CAST(_Float16, z)));
}

#define CONVERSIONS(name, type, least, end) \
    AIR(float, "convert.f.f32." name, type x) { return x; } \
    AIR(type, "convert." name ".f.f32", float x) { \
        return isnan(x) ? 0 : truncf(x) >= least && x < end ? (type)x : (type)JUNK; \
    }
CONVERSIONS("s.i32", i32, -0x1p31f, 0x1p31f)
CONVERSIONS("u.i32", u32, 0, 0x1p32f)
CONVERSIONS("s.i64", i64, -0x1p63f, 0x1p63f)
CONVERSIONS("u.i64", u64, 0, 0x1p64f)

// Integers.

#define BITS(name, type, width) \
    AIR(type, "clz." name, type x, u32 is_zero_undefined) { \
        return x ? __builtin_clzll(x) - (64 - width) : is_zero_undefined & 1 ? JUNK : width; \
    } \
    AIR(type, "ctz." name, type x, u32 is_zero_undefined) { \
        return x ? __builtin_ctzll(x) : is_zero_undefined & 1 ? JUNK : width; \
    } \
    AIR(type, "popcount." name, type x) { return __builtin_popcountll(x); } \
    AIR(type, "reverse_bits." name, type x) { \
        type reversed = 0; \
        for (int bit = 0; bit < width; bit++) reversed = reversed << 1 | (x >> bit & 1); \
        return reversed; \
    }
BITS("i32", u32, 32)
BITS("i64", u64, 64)
AIR(i64, "mul_hi.s.i64", i64 x, i64 y) { return (__int128)x * y >> 64; }
AIR(u64, "mul_hi.u.i64", u64 x, u64 y) { return (unsigned __int128)x * y >> 64; }
AIR(int16_t, "min.s.i16", int16_t x, int16_t y) { return x < y ? x : y; }
AIR(i32, "min.s.i32", i32 x, i32 y) { return x < y ? x : y; }
AIR(i64, "min.s.i64", i64 x, i64 y) { return x < y ? x : y; }
AIR(i32, "max.s.i32", i32 x, i32 y) { return x > y ? x : y; }
