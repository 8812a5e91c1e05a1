__global__ void k(int *p) { //! error: a computed `goto` is not supported
  void *labels[] = {&&first, &&second};
  goto *labels[*p];
first:
  p[1] = 1;
second:
  p[2] = 2;
}
