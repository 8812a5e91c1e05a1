// `--const` folds scalars, structs, null pointers and small arrays, and changes no result.
//
// run: --kernel scalars --grid 1 --block 1 --const 0 --const b --const c --const d --const e --
//     true -128 -32768 -9223372036854775807 -0.0 zeros:5
// expect: out = 1 -128 -32768 -9223372036854775807 2147483648
//
// run: --kernel edges --grid 1 --block 1 --const x --const zero --const wide --const huge --
//     2147483647 0 40 1e30 zeros:5
// finds: division by zero
// expect: out = -1 2147483647 0 2147483647 0
//
// run: --kernel filter --grid 2 --block 3 --const radius --const weights --const bias --
//     1 [1,10,100] null iota:8 zeros:6
// expect: out = 210 321 432 543 654 765
//
// run: --kernel pick --grid 1 --block 4 --const table -- {2,{5,6,7,8}} zeros:4
// expect: out = 16 14 12 10
//
// run: --kernel change --grid 1 --block 4 --const table -- {2,{5,6,7,8}} zeros:4
// expect: out = 7 6 5 5
//
// run: --kernel mixed --grid 1 --block 2 --const m -- {3,[10,20],4} zeros:2
// expect: out = 34 64
//
// run: --kernel through_memory --grid 1 --block 64 --const first -- 5 zeros:64 zeros:1
// expect: total = 2336
//
// run: --kernel filter --grid 1 --block 1 --const out -- 0 [1] null [1] zeros:1
// error: (`out`) of `filter` cannot be a constant: the kernel may write to the array
//
// run: --kernel pick --grid 1 --block 4 --const 2 -- {2,{5,6,7,8}} zeros:4
// error: has no such parameter

__global__ void scalars(bool a, char b, short c, long d, float e, long *out)
{
    out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = __float_as_uint(e);
}

__global__ void edges(int x, int zero, int wide, float huge, int *out)
{
    out[0] = x / zero, out[1] = x % zero, out[2] = x << wide, out[3] = (int)huge, out[4] = x + 1 > x;
}

__global__ void filter(int radius, const int *weights, const int *bias, const int *in, int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, sum = bias ? *bias : 0;
    const int *next = in + i;
    for (const int *w = weights; w < weights + 2 * radius + 1; w++)
        sum += *w * *next++;
    out[i] = sum;
}

struct Table { int scale, values[4]; };

__global__ void pick(Table table, int *out)
{
    out[threadIdx.x] = table.scale * table.values[3 - threadIdx.x];
}

__global__ void change(Table table, int *out)
{
    table.values[threadIdx.x] = table.scale;
    out[threadIdx.x] = threadIdx.x == 0 ? table.values[2] : table.values[threadIdx.x == 1];
    if (threadIdx.x == 1) out[1] *= 3;
}

struct Mixed { char scale; const int *in; short offset; };

__global__ void mixed(Mixed m, int *out) { out[threadIdx.x] = m.scale * m.in[threadIdx.x] + m.offset; }

// Distinct buffers are still shared between threads.
__global__ void through_memory(int first, int *scratch, int *total)
{
    scratch[threadIdx.x] = 0;
    __syncthreads();
    scratch[63 - threadIdx.x] = first + threadIdx.x;
    __syncthreads();
    atomicAdd(total, scratch[threadIdx.x]);
}
