// Results that the OpenCL C specification fixes. checks.rs says which work-item this is.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define CHECK(condition) checks++, failed[__LINE__] |= !(condition)

int run(global uchar *failed, global void *in_global, local void *in_local) {
  int checks = 0;

  CHECK(get_work_dim() == 3 && get_global_offset(0) == 0);
  CHECK(get_global_id(0) == 2 && get_global_id(1) == 2 && get_global_id(2) == 3);
  CHECK(get_global_size(0) == 8 && get_num_groups(2) == 6 && get_local_size(0) == 2);
  CHECK(get_global_id(3) == 0 && get_group_id(3) == 0 && get_global_size(-1) == 1);
  CHECK(get_global_linear_id() == (3 * 5 + 2) * 8 + 2);

  CHECK(abs((char)-128) == 128 && abs_diff(INT_MIN, INT_MAX) == UINT_MAX);
  CHECK(all(add_sat((char2)(100, -100), (char2)(100, -100)) == (char2)(127, -128)));
  CHECK(add_sat((uchar)200, (uchar)100) == 255 && sub_sat((short)-32768, (short)1) == -32768);
  CHECK(hadd(INT_MAX, INT_MAX) == INT_MAX && rhadd(-3, 0) == -1 && hadd(-3, 0) == -2);
  CHECK(clz((char)0) == 8 && clz((short)-1) == 0 && ctz(0L) == 64 && popcount((char)-1) == 8);
  CHECK(rotate((uchar)0x81, (uchar)9) == 3 && rotate((char)-127, (char)-1) == -64);
  CHECK(mul_hi(ULONG_MAX, ULONG_MAX) == ULONG_MAX - 1 && mul_hi(LONG_MIN, 2L) == -1);
  CHECK(mad_sat(LONG_MAX, 2L, LONG_MIN) == LONG_MAX - 1 && mad_sat(UINT_MAX, 2u, 0u) == UINT_MAX);
  CHECK(upsample((char)-1, (uchar)2) == -254 && mad24(-3, 5, 1) == -14);
  CHECK(all(clamp((int3)(-5, 0, 5), -1, 1) == (int3)(-1, 0, 1)) && max(1u, UINT_MAX) == UINT_MAX);

  CHECK(convert_char_sat(300) == 127 && convert_uchar_sat(-1) == 0 && convert_char(300) == 44);
  CHECK(convert_int_sat(UINT_MAX) == INT_MAX && convert_ulong_sat((char)-1) == 0);
  CHECK(convert_long((char)-1) == -1 && convert_long(UINT_MAX) == 4294967295);
  CHECK(all(convert_int4_sat_rte((float4)(2.5f, -3.5f, NAN, 1e20f)) == (int4)(2, -4, 0, INT_MAX)));
  CHECK(convert_int_rtp(1.1f) == 2 && convert_int_rtn(-1.1) == -2 && convert_int(-1.9f) == -1);
  CHECK(convert_float_rtz(INT_MAX) == 0x1.fffffep30f && convert_float_rtp(INT_MAX) == 0x1p31f);
  CHECK(convert_float_rtp(16777217) == 16777218 && convert_float_rtn(-16777217) == -16777218);
  CHECK(convert_float_rtz(-16777219) == -16777218 && convert_float_rtp(INT_MIN) == -0x1p31f);
  CHECK(convert_double_rtn(ULONG_MAX) == 0x1.fffffffffffffp63);
  CHECK(convert_float_rtz(1e300) == FLT_MAX && convert_float_rtn(-1e300) == -INFINITY);
  CHECK(convert_float_rtp(1e-300) == 0x1p-149f && as_uint(convert_float_rtp(-1e-300)) == 1u << 31);
  CHECK(convert_half_rtz(INT_MIN) == -65504 && convert_half_rtn((ushort)65535) == 65504);
  CHECK(isnan(convert_float_rtz((double)NAN)) && convert_float_rtz((double)INFINITY) == INFINITY);

  CHECK(isless(1.0f, 2.0f) == 1 && all(isless((double2)(1, NAN), (double2)2) == (long2)(-1, 0)));
  CHECK(isnormal((half)0x1p-15f) == 0 && all(signbit((half2)(-0.0h, 1)) == (short2)(-1, 0)));
  CHECK(any((int3)(0, 1, -1)) == 1 && any((int2)1) == 0 && all((char2)(-1, 1)) == 0);
  CHECK(select(1, 2, 1) == 2 && all(select((int2)1, (int2)2, (uint2)(1, 1u << 31)) == (int2)(1, 2)));
  CHECK(bitselect(1.0f, -2.0f, -0.0f) == -1 && bitselect(0x0f, 0xf0, 0x3c) == 0x33);
  CHECK(all(shuffle((int2)(5, 6), (uint4)(1, 0, 3, 2)) == (int4)(6, 5, 6, 5)));
  CHECK(all(shuffle2((char2)(1, 2), (char2)(3, 4), (uchar2)(7, 1)) == (char2)(4, 2)));

  float3 whole;
  int2 integers;
  half half_whole;
  CHECK(all(fract((float3)(-1e-10f, 2.25f, INFINITY), &whole) == (float3)(0x1.fffffep-1f, 0.25f, 0)));
  CHECK(all(whole == (float3)(-1, 2, INFINITY)));
  CHECK(fract((half)-0x1p-20f, &half_whole) == 0x1.ffcp-1f && half_whole == -1);
  CHECK(all(frexp((double2)(8, 0.75), &integers) == (double2)(0.5, 0.75)));
  CHECK(all(integers == (int2)(4, 0)));
  CHECK(all(remquo((float2)(7, -5), (float2)2, &integers) == (float2)-1));
  CHECK(all(integers == (int2)(4, -2)));
  CHECK(sincos(0.0f, (global float *)in_global) == 0 && *(global float *)in_global == 1);
  CHECK(modf(-2.5h, &half_whole) == -0.5h && half_whole == -2);
  CHECK(nextafter(1.0h, 2.0h) == 0x1.004p0f && exp2(3.0h) == 8 && ldexp(1.0h, 16) == INFINITY);
  CHECK(all(ldexp((float2)(1, 3), 2) == (float2)(4, 12)) && isnan(nan(0u)) && isnan(nan(0ul)));
  CHECK(native_divide(1.0f, 4.0f) == 0.25f && half_recip(2.0f) == 0.5f && native_exp(0.0f) == 1);
  CHECK(acospi(-1.0f) == 1 && atanpi((double)INFINITY) == 0.5 && atan2pi(1.0f, 1.0f) == 0.25f);
  CHECK(all(step(1.0f, (float2)(0, 1)) == (float2)(0, 1)) && smoothstep(0.0f, 2.0f, 1.0f) == 0.5f);
  CHECK(maxmag(-3.0f, 2.0f) == -3 && sign(NAN) == 0 && mix(1.0, 3.0, 0.25) == 1.5);

  CHECK(dot((float3)(1, 2, 3), (float3)(4, 5, 6)) == 32 && dot((half2)(1, 2), (half2)3) == 9);
  CHECK(all(cross((float4)(1, 2, 3, 9), (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0)));
  CHECK(length((float2)(0x3p100f, 0x4p100f)) == 0x5p100f && length(-0x1p-140f) == 0x1p-140f);
  CHECK(distance((double2)(4, 5), (double2)1) == 5 && fast_length((float2)(3, 4)) == 5);
  CHECK(all(normalize((float2)(0, -0x1p-140f)) == (float2)(0, -1)) && normalize(0.0f) == 0);
  CHECK(all(normalize((float3)(1, -INFINITY, 2)) == (float3)(0, -1, 0)));

  global int *words = in_global;
  global half *halves = in_global;
  vstore8((int8)(0, 1, 2, 3, 4, 5, 6, 7), 0, words);
  vstore3((int3)9, 1, words);
  CHECK(all(vload4(0, words + 2) == (int4)(2, 9, 9, 9)) && all(vload2(3, words) == (int2)(6, 7)));
  vstorea_half3_rtp((float3)(1.0001f, -1.0001f, 1e9f), 1, halves);
  CHECK(all(vloada_half3(1, halves) == (float3)(0x1.004p0f, -1, INFINITY)));
  CHECK(vload_half(5, halves) == -1 && vload_half3(1, halves).z == -1);
  vstore_half(0x1.0020000000001p0, 0, halves);
  CHECK(vload_half(0, halves) == 0x1.004p0f);

  // This thread is the first of two, so it copies the even elements.
  local int *shared = in_local;
  vstore8((int8)(1, 2, 3, 4, 5, 6, 7, 8), 0, words);
  event_t event = async_work_group_strided_copy(shared, words, 3, 3, 0);
  wait_group_events(1, &event);
  CHECK(all(vload4(0, shared) == (int4)(1, 0, 7, 0)));
  async_work_group_strided_copy(words, shared, 3, 2, 0);
  CHECK(all(vload8(0, words) == (int8)(1, 2, 3, 4, 7, 6, 7, 8)));

  CHECK(atomic_inc(words) == 1 && atomic_sub(words, 5) == 2 && atomic_max(words, 1) == -3);
  CHECK(atomic_max((global uint *)words, UINT_MAX) == 1 && atomic_cmpxchg(words, -1, 4) == -1);
  CHECK(atomic_cmpxchg(words, 0, 9) == 4 && *words == 4);
  CHECK(atom_xchg((local long *)shared, -1L) == 1 && atom_dec((local long *)shared) == -1);
  global atomic_float *cell = in_global;
  float expected = 1;
  atomic_store(cell, 2.0f);
  CHECK(!atomic_compare_exchange_strong(cell, &expected, 3.0f) && expected == 2);
  CHECK(atomic_compare_exchange_strong(cell, &expected, 3.0f) && atomic_load(cell) == 3);
  CHECK(atomic_fetch_or_explicit((local atomic_int *)shared, 1, memory_order_relaxed) == -2);
  return checks;
}
