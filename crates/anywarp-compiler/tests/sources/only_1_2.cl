// This is not OpenCL C 3.0, yet it needs no option.
//! run: older
kernel void older(global int *done) {
  int pipe = 1, *unqualified = &pipe;
  private int *own = unqualified;
  *done = *own;
}
