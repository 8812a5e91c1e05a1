// A 128-bit integer is aligned to 16 bytes, though AMDGPU's own layout says 8.
//
// run: --kernel members --grid 1 --block 1 -- 1 3 '{4,5}' '[0,0,0,0,6,0,7,0]' zeros:5
// expect: out = 3 5 7 9 6
//
// run: --kernel by_value --grid 1 --block 1 -- 3 zeros:1
// expect: out = 106

struct Pair {
    char tag;
    __int128 wide;
};

__global__ void members(char one, __int128 scalar, Pair pair, const long *words, long *out)
{
    static const Pair table[] = {{1, 8}, {2, 9}};
    __shared__ volatile Pair shared[2];
    shared[one].wide = words[4];
    out[0] = scalar;
    out[1] = pair.wide;
    out[2] = reinterpret_cast<const Pair *>(words)[one].wide;
    out[3] = table[one].wide;
    out[4] = reinterpret_cast<volatile long *>(shared)[6];
}

struct Row {
    int cells[9];
};

// Each call changes only its own copy.
__device__ int change(Row row, int n)
{
    row.cells[n] += n;
    return n == 0 ? 100 : change(row, n - 1) + row.cells[n] + row.cells[n - 1];
}

__global__ void by_value(int n, int *out)
{
    Row row = {};
    *out = change(row, n) + row.cells[n];
}
