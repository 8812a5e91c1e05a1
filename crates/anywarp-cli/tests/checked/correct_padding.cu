// run: --kernel k --grid 1 --block 32 -- zeros:32 zeros:int32:128
// Padding, a component that is never used and the rest of a bit-field's word need not be set.
struct Pair { long key; int value; };
struct Bits { unsigned low : 4, high : 28; };
__global__ void k(int *out, Pair *copies) {
  __shared__ Pair pairs[32];
  __shared__ float4 points[32];
  __shared__ Bits bits[32];
  int t = threadIdx.x;
  pairs[t].key = pairs[t].value = t;
  points[t].x = points[t].y = points[t].z = t;
  bits[t].low = bits[t].high = 1;
  __syncthreads();
  Pair pair = pairs[t ^ 1];
  float4 point = points[t ^ 1];
  copies[t] = pair;
  out[t] = pair.key + pair.value + point.x + point.y + point.z + bits[t ^ 1].high;
}
