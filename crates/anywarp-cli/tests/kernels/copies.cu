// `memmove` in both directions, and `memcpy` and `memset` of any length between any memories.
//
// run: --kernel shuffled --grid 1 --block 1 -- 21 9 3 0 zeros:40
// expect: out = 0 1 2 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 26 27 28 29 30 31 32 33
//     34 33 34 35 99 99 99 39
//
// run: --kernel whole_rows --grid 1 --block 2 -- zeros:int32:200
// expect: out = 0*3 7 0*96 0*3 8 0*96

__global__ void shuffled(int up, int down, int filled, int none, unsigned char *out)
{
    __shared__ unsigned char bytes[40];
    unsigned char own[40];
    for (int i = 0; i < 40; i++)
        bytes[i] = i;
    memmove(bytes + 3, bytes, up);
    memcpy(own, bytes, 40);
    memmove(own + 24, own + 26, down);
    memcpy(out, own, 40);
    memset(out + 36, 99, filled);
    memset(out, 1, none);
}

struct alignas(16) Row {
    int cells[100];
};

__global__ void whole_rows(Row *out)
{
    Row row = {};
    row.cells[blockDim.x + 1] = 7 + threadIdx.x;
    out[threadIdx.x] = row;
}
