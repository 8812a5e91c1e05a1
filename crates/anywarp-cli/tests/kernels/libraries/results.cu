struct Range {
  float low, high;
};

struct Tagged {
  int tag;
  long long number;
};

union Words {
  Tagged tagged;
  int all[4];
};

__device__ Range around(float middle) {
  float2 ends = make_float2(middle - 1, middle + 1);
  return {ends.x, ends.y};
}

__device__ Words count_from(int first) {
  Words words;
  for (int i = 0; i < 4; i++)
    words.all[i] = first + i;
  return words;
}
