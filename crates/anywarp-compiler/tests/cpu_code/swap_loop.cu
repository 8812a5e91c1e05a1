// A compare-and-swap that only retries waits for nobody, so it needs no scheduler per lane.
//
// compile: x86-64-v4 128,1,1
// has: cmpxchg
// lacks: x <32 x i32>]

__global__ void multiply(const int *in, int *product)
{
    int old = *product, assumed;
    do {
        assumed = old;
        old = atomicCAS(product, assumed, assumed * in[threadIdx.x]);
    } while (old != assumed);
}
