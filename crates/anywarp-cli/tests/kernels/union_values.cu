// A union keeps the bytes of its active member where another member has padding.
union Words {
  struct {
    int tag;
    long long number;
  } tagged;
  int all[4];
};

struct Result {
  const int *source;
  union {
    struct {
      bool is_set;
      int number;
    } whole;
    struct {
      float x, y;
    } pair;
  };
};

__device__ Words read(const int *from) {
  Words words;
  for (int i = 0; i < 4; i++)
    words.all[i] = from[i] + 10;
  return words;
}

__device__ Words pass_on(const int *from) { return read(from); }

__device__ Result halve(const int *from) {
  Result result{from};
  result.pair = {*from * 0.5f, *from * 1.5f};
  return result;
}

// run: --kernel returned --grid 1 --block 2 -- iota:8
// expect: out = 10..17
__global__ void returned(int *out) {
  out += 4 * threadIdx.x;
  Words words = pass_on(out);
  for (int i = 0; i < 4; i++)
    out[i] = words.all[i];
}

// run: --kernel in_struct --grid 1 --block 1 -- '[3]' zeros:3
// expect: out = 1.5 4.5 3
__global__ void in_struct(const int *in, float *out) {
  Result result = halve(in);
  out[0] = result.pair.x, out[1] = result.pair.y, out[2] = *result.source;
}

__device__ Words rotate(Words words, int steps) {
  if (steps == 0)
    return words;
  Words next = rotate(words, steps - 1);
  for (int i = 0; i < 4; i++)
    words.all[i] = next.all[(i + 1) % 4];
  return words;
}

// run: --kernel recursive --grid 1 --block 2 -- iota:8
// skip: metal: it has no recursion
// expect: out = 11 12 13 10 16 17 14 15
__global__ void recursive(int *out) {
  out += 4 * threadIdx.x;
  Words words = rotate(read(out), threadIdx.x + 1);
  for (int i = 0; i < 4; i++)
    out[i] = words.all[i];
}

// run: --kernel indirect --grid 1 --block 2 -- iota:8
// expect: out = 0 11 2 3 4 15 6 7
__global__ void indirect(int *out) {
  Words (*get)(const int *) = threadIdx.x ? read : pass_on;
  out[4 * threadIdx.x + 1] = get(out + 4 * threadIdx.x).all[1];
}

union Bytes {
  unsigned char all[8];
  struct {
    char tag;
    int number;
  } tagged;
};

// run: --kernel parameter --grid 1 --block 8 -- '{{1,2,3,4,5,6,7,8}}' zeros:8
// expect: out = 2..9
__global__ void parameter(Bytes bytes, int *out) {
  bytes.all[threadIdx.x]++;
  out[threadIdx.x] = bytes.all[threadIdx.x];
}
