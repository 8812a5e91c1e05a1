// run: --kernel k --grid 1 --block 1 -- iota:4
// expect: out = 10..13
// A union keeps the bytes that lie past a vector of three.
typedef union {
  int3 three;
  int all[4];
} Words;

Words read(global int *from) {
  Words words;
  for (int i = 0; i < 4; i++)
    words.all[i] = from[i] + 10;
  return words;
}

kernel void k(global int *out) {
  Words words = read(out);
  for (int i = 0; i < 4; i++)
    out[i] = words.all[i];
}
