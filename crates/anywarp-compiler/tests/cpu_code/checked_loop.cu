// A check that may fail in any lane does not make its loop divergent.
//
// compile: x86-64-v3 128,1,1
// has: load <32 x float>
// lacks: llvm.masked

__global__ void total(const float *in, size_t length, int rounds, float *out)
{
    float sum = 0;
    for (int round = 0; round < rounds; round++) {
        size_t i = round * size_t(128) + threadIdx.x;
        if (i >= length)
            __trap();
        sum += in[i];
    }
    out[threadIdx.x] = sum;
}
