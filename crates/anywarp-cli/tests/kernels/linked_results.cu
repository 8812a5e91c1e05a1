// run: --kernel k --grid 1 --block 2 --link {libraries}/results.cu -- zeros:8
// expect: out = 4 0 11 1 5 3 12 1
// Types of one shape keep their meaning across files: Range is like float2, and Box like Words.
struct Range {
  float low, high;
};

struct Tagged {
  int tag;
  long long number;
};

struct Box {
  Tagged held;
};

union Words {
  Tagged tagged;
  int all[4];
};

__device__ Range around(float middle);
__device__ Words count_from(int first);
__device__ Range exactly(float value) { return {value, value}; }

__global__ void k(float *out) {
  int t = threadIdx.x;
  Box box{{1, 2}};
  float2 ends = make_float2(around(3 + t).high, (t ? around : exactly)(4 * t).low);
  out += 4 * t;
  out[0] = ends.x, out[1] = ends.y, out[2] = count_from(10 + t).all[1], out[3] = box.held.tag;
}
