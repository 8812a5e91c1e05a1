// Every problem of every kernel is reported by one compilation.

__device__ int depth(int n, int *seen)
{
    if (n > 0)
        *seen += n * depth(n - 1, seen + 1); // error: recursion is not supported on Metal
    return *seen;
}

__global__ void first(long *out, int *seen) // error: needs 40000 bytes of shared memory; Metal's limit
{
    __shared__ int cells[10000];
    cells[threadIdx.x] = depth(out[0], seen);
    __syncthreads();
    out[1] = ((__int128)out[2] << 70) / cells[out[3]]; // error: 128-bit integers are not supported
    atomicAdd((unsigned long long *)out, 1ull); // error: 64-bit atomics are not supported on Metal
    asm volatile("pmevent 1;"); // error: inline assembly is not supported on Metal
}

__global__ void second(double *out, int *id)
{
    *out += 1; // error: `double` arithmetic
    asm("v_mov_b32 %0, 1" : "=r"(*id)); // error: inline assembly is not supported on Metal
    id[1] = __nvvm_read_ptx_sreg_smid(); // error: smid
}
