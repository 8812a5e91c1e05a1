// What the C++ headers promise at compile time.
#define T these_names
#define N belong_to_the_program
#include <algorithm>
#include <array>
#include <bit>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <float.h>
#include <stdint.h>
#include <tuple>

using namespace std;
#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
#define SAME(...) HOLDS(is_same<__VA_ARGS__>::value)

enum class Small : short {};
struct Plain { int x; __device__ float scale(int) const; };
struct Pinned { Pinned(const Pinned &) = delete; };
struct Negate { __device__ int operator()(int) noexcept; };

HOLDS(is_integral_v<const bool> && !is_integral_v<Small> && is_floating_point_v<double>);
HOLDS(is_signed_v<char> && is_signed_v<float> && !is_unsigned_v<Small> && is_unsigned_v<bool>);
HOLDS(is_trivially_copyable_v<float4> && !is_copy_constructible_v<Pinned>);
HOLDS(is_swappable_v<int[2]> && !is_swappable_v<Pinned> && !is_move_assignable_v<const int>);
HOLDS(is_nothrow_invocable_r_v<long, Negate, short> && !is_invocable_v<Negate, int *>);
HOLDS(!is_invocable_r_v<int *, Negate, int> && is_null_pointer_v<const nullptr_t>);
HOLDS(rank_v<int[2][3]> == 2 && extent_v<int[2][3], 1> == 3 && alignment_of_v<float4> == 16);
HOLDS(conjunction_v<> && !conjunction_v<false_type, void> && disjunction_v<true_type, void>);
SAME(decay_t<const int(&)[3]>, const int *);
SAME(make_unsigned_t<const long>, const unsigned long);
SAME(underlying_type_t<Small>, short);
SAME(common_type_t<char, const float &, long>, float);
SAME(invoke_result_t<decltype(&Plain::scale), Plain *, int>, float);
SAME(cuda::std::conditional_t<false, int, void>, void);
SAME(make_index_sequence<3>, index_sequence<0, 1, 2>);
SAME(tuple_element_t<1, const tuple<int, char>>, const char);

HOLDS(numeric_limits<int8_t>::min() == -128 && numeric_limits<uint16_t>::max() == 65535);
HOLDS(numeric_limits<long>::lowest() == INT64_MIN && numeric_limits<size_t>::max() == SIZE_MAX);
HOLDS(numeric_limits<bool>::max() && numeric_limits<const int>::digits10 == 9);
HOLDS(numeric_limits<float>::lowest() == -FLT_MAX && numeric_limits<float>::min() == FLT_MIN);
HOLDS(numeric_limits<double>::epsilon() == 1.0 / (1L << 52) && !numeric_limits<Plain>::is_bounded);
HOLDS(bit_cast<unsigned>(cuda::std::numeric_limits<float>::infinity()) == 0x7f800000);
HOLDS(bit_cast<long>(numeric_limits<double>::denorm_min()) == 1);
HOLDS(bit_ceil(5u) == 8 && bit_floor(5u) == 4 && rotr(uint8_t(1), 1) == 128);
HOLDS(countl_zero(uint16_t(0)) == 16 && countr_one(7u) == 3);

HOLDS(is_trivially_copyable_v<tuple<int, float>> && is_trivially_copyable_v<pair<int, float>>);
HOLDS(sizeof(tuple<char, int>) == 8 && sizeof(array<short, 3>) == 6);

//! run: compiles
__global__ void compiles(int *done) { *done = std::max(0, 1); }
