// A private array is interleaved by lane, so an index that all lanes share is a vector access.
//
// compile: x86-64-v4 64,1,1
// has: load <32 x float>
// lacks: insertelement <4 x float>

__global__ void reverse(int n, const float *in, float *out)
{
    float values[100];
    for (int i = 0; i < n; i++)
        values[i] = in[i * 64 + threadIdx.x];
    for (int i = 0; i < n; i++)
        out[i * 64 + threadIdx.x] = values[n - 1 - i];
}
