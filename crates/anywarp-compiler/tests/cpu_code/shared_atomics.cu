// Atomics on shared memory take no lock, also through a generic pointer.
//
// compile: x86-64-v4 256,1,1
// lacks: atomicrmw
// lacks: cmpxchg

__global__ void count(const unsigned char *in, int *out)
{
    __shared__ int bins[256];
    bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[in[threadIdx.x]], 1);
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
}
