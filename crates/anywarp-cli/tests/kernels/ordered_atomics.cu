// CUDA's built-in atomics, which take an order and a scope.
//
// run: --kernel updates --grid 2 --block 5 -- [0,0,255,0,0,99,0] [0.5] zeros:1
// expect: n = 20 -10 224 31 0 -2 4
// expect: x = 3
// expect: tickets = 45
//
// run: --kernel moves --grid 1 --block 1 -- [5,6] zeros:7
// expect: cell = 12 9
// expect: out = 5 6 7 8 0 11 1

__global__ void updates(int *n, float *x, unsigned *tickets)
{
    __shared__ unsigned count;
    int t = threadIdx.x;
    if (t == 0)
        __nv_atomic_store_n(&count, 5 * blockIdx.x, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK);
    __syncthreads();
    __nv_atomic_add(n, t, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
    __nv_atomic_sub(n + 1, 1, __NV_ATOMIC_RELEASE);
    __nv_atomic_and(n + 2, ~(1 << t), __NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_SYSTEM);
    __nv_atomic_or(n + 3, 1 << t, __NV_ATOMIC_RELAXED);
    __nv_atomic_xor(n + 4, 1 << t, __NV_ATOMIC_RELAXED);
    __nv_atomic_min(n + 5, t - 2, __NV_ATOMIC_RELAXED);
    __nv_atomic_fetch_max(n + 6, t, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_CLUSTER);
    __nv_atomic_fetch_add(x, 0.25f, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
    atomicAdd(tickets,
              __nv_atomic_fetch_add(&count, 1, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_BLOCK));
}

__global__ void moves(int *cell, int *out)
{
    const int device = __NV_THREAD_SCOPE_DEVICE, relaxed = __NV_ATOMIC_RELAXED;
    int seven = 7, nine = 9, twelve = 12, expected = 0;
    out[0] = __nv_atomic_load_n(cell, __NV_ATOMIC_ACQUIRE, device);
    __nv_atomic_load(cell + 1, out + 1, relaxed);
    __nv_atomic_store(cell, &seven, __NV_ATOMIC_RELEASE, device);
    __nv_atomic_store_n(cell + 1, 8, relaxed);
    __nv_atomic_thread_fence(__NV_ATOMIC_SEQ_CST, device);
    out[2] = __nv_atomic_exchange_n(cell, 11, relaxed, device);
    __nv_atomic_exchange(cell + 1, &nine, out + 3, relaxed, device);
    out[4] = __nv_atomic_compare_exchange_n(cell, &expected, 1, false, relaxed, relaxed, device);
    out[5] = expected;
    out[6] = __nv_atomic_compare_exchange(cell, &expected, &twelve, true, __NV_ATOMIC_ACQ_REL,
                                          __NV_ATOMIC_ACQUIRE);
}
