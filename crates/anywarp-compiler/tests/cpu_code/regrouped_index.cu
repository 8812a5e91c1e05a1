// Hoisting from a loop must not lose the promise that an index does not wrap, and so cost a gather.
//
// compile: x86-64-v3 16,16,1
// lacks: load float

__global__ void tiles(int length, const float *in, float *out)
{
    int x = threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    float sum = 0;
    for (int base = 0; base < length; base += 16)
        sum += in[y * length + base + x];
    out[y * 16 + x] = sum;
}
