// A pointer's space is known at run time, wherever it came from.
//
// run: --kernel classify --grid 1 --block 5 --shared 16 -- zeros:5
// expect: out = 1 2 2 4 1
//
// run: --kernel in_recursion --grid 1 --block 2 -- 3 zeros:2
// skip: metal: it has no recursion
// expect: out = 4 2
//
// run: --kernel offsets --grid 1 --block 4 -- zeros:4
// expect: out = 33 22 11 0
//
// run: --kernel constant --grid 1 --block 1 -- zeros:1
// error: address_spaces.cu:58
// error: `__isConstant` is not supported

__device__ int variable;

__device__ int space(const void *p)
{
    return __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p);
}

__global__ void classify(int *out)
{
    __shared__ int fixed[4];
    extern __shared__ int sized[];
    int own[4];
    int *pointers[] = {out, fixed + 3, sized + 3, own, &variable};
    out[threadIdx.x] = space(pointers[threadIdx.x]);
}

__device__ int descend(int depth, int *p)
{
    int own = 0;
    return depth == 0 ? space(p) : descend(depth - 1, __isShared(p) ? p : &own) + own;
}

__global__ void in_recursion(int depth, int *out)
{
    __shared__ int fixed;
    out[threadIdx.x] = descend(depth, threadIdx.x ? &fixed : out);
}

__global__ void offsets(int *out)
{
    __shared__ int tile[4];
    unsigned address = __cvta_generic_to_shared(tile);
    asm volatile("st.shared.u32 [%0], %1;" ::"r"(address + 4 * threadIdx.x), "r"(11 * threadIdx.x)
                 : "memory");
    __syncthreads();
    int *same = (int *)__cvta_global_to_generic(__cvta_generic_to_global(out));
    same[threadIdx.x] = *(int *)__cvta_shared_to_generic(address + 4 * (3 - threadIdx.x));
}

__global__ void constant(int *out)
{
    *out = __isConstant(out);
}
