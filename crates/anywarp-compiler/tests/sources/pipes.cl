//! refuse-somewhere: reads pipes are not supported
kernel void reads(read_only pipe int in, global int *out) { read_pipe(in, out); }

//! run: innocent
kernel void innocent(global int *done) { *done = 1; }
