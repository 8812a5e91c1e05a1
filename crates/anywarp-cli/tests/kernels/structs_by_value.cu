// Structs and vectors by value keep their C layout, and each thread changes only its own copy.
//
// run: --kernel echo --grid 1 --block 9 -- -3 '{7, 0.1, {1,2,-3}, {true, {4,5.5}}}' {1,2,-2.25}
//     0x10000000000 zeros:9
// expect: out = -3.0 7.0 0.1 1.0 -3.0 1.0 5.5 -2.25 1099511627776.0
//
// run: --kernel aligned --grid 1 --block 1 -- 1 {2,0x50000000000000006} zeros:3
// skip: metal: it has no 128-bit integers
// expect: out = 3 5 6
//
// run: --kernel own_copy --grid 1 --block 36 -- {{1,2,3,4}} zeros:36
// expect: out = 104 5 4 104 12 9 104 4 20 113 4 4 128 17 4 104 36 21 104 4 44 125 4 4 152 29 4 104
//     60 33 104 4 68 137 4 4
//
// run: --kernel through_pointers --grid 1 --block 8 -- {2,[1.5,4,9],zeros:3}
// expect: view.to = 3.0 8.0 0.0

struct Padded {
    char tag;
    double weight;
    short steps[3];
    struct {
        bool negate;
        float2 scale;
    } inner;
};

__global__ void echo(char first, Padded p, float3 v, long long last, double *out)
{
    double values[] = {double(first), double(p.tag), p.weight, double(p.steps[0]),
                       double(p.steps[2]), double(p.inner.negate), p.inner.scale.y, v.z,
                       double(last)};
    out[threadIdx.x] = values[threadIdx.x];
}

struct alignas(16) Wide {
    char tag;
    __int128 value;
};

__global__ void aligned(char first, Wide wide, long long *out)
{
    out[0] = first + wide.tag;
    out[1] = wide.value >> 64;
    out[2] = wide.value;
}

struct Table {
    int cells[4];
};

__device__ __noinline__ Table bumped(Table table, int at)
{
    table.cells[at] += 100;
    return table;
}

__global__ void own_copy(Table table, int *out)
{
    int i = threadIdx.x;
    table.cells[i % 4] += i;
    Table other = bumped(table, i % 3);
    out[i] = other.cells[0] + table.cells[0] + table.cells[1];
}

struct View {
    int count;
    const float *from;
    float *to;
};

__global__ void through_pointers(View view)
{
    if (threadIdx.x < view.count)
        view.to[threadIdx.x] = 2 * view.from[threadIdx.x];
}
