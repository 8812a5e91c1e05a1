//! also: spir64 amdgcn-amd-amdhsa nvptx64-nvidia-nvcl
#include "check.h"

typedef struct {
  char tag;
  int values[3];
} Record;

constant int primes[] = {2, 3, 5, 7};
global int total = 10;
global int *global to_total = &total;

__attribute__((noinline)) int second(const int *anywhere) { return anywhere[1]; }

//! run: spaces block=4 shared=32 arg=16
kernel void spaces(global int *done, local int *scratch) {
  local int fixed[4];
  int own[4] = {4, 5, 6, 7}, t = get_local_id(0);
  scratch[t] = fixed[t] = 20 + t;
  atomic_add(to_total, primes[t]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  CHECK(second(own) == 5 && second(fixed) == 21 && second(scratch + 1) == 22 && total == 27);
  // These built-ins have address spaces in their mangled names.
  CHECK(vload4(0, primes).w == 7 && vload2(1, own).x == 6 && vload2(0, scratch).y == 21);
  *done = 1;
}

//! run: by_value arg=65,1,2,3 arg=4,5,6,0 arg=2
kernel void by_value(global int *done, Record record, int3 v, uint index) {
  record.values[index] += v.z;
  CHECK(record.tag == 'A' && record.values[2] == 9 && record.values[0] == 1 && v.x == 4);
  *done = 1;
}

kernel void callee(global int *out, Record record, int2 v) { *out = ++record.values[0] + v.y; }

//! run: caller
//! run: callee arg=0,0,0,0 arg=9,0
kernel void caller(global int *done) {
  Record record = {0, {2}};
  callee(done, record, (int2)(0, -2));
  CHECK(record.values[0] == 2);
}

//! refuse-somewhere: samples images are not supported
kernel void samples(global float4 *out, read_only image2d_t image, sampler_t sampler) {
  *out = read_imagef(image, sampler, (int2)(0, 0));
}
