// The usual spellings of a lock that each thread takes, and of a flag that an earlier warp waits for.
// tests/cli/progress.rs runs them on more blocks.
//
//
// run: --kernel locks --grid 2 --block 40 -- zeros:5 zeros:4
// expect: totals = 80*4
//
// run: --kernel flags --grid 1 --block 96 -- zeros:4 zeros:96
// expect: out = 4*32 0*64

__global__ void locks(unsigned *lock, volatile int *totals)
{
    for (unsigned ns = 8; atomicExch(lock, 1) == 1; ns = min(2 * ns, 256u))
        __nanosleep(ns);
    __threadfence();
    totals[0] = totals[0] + 1;
    __threadfence();
    *(volatile unsigned *)lock = 0;

    for (bool done = false; !done;)
        if (atomicCAS(lock + 1, 0, 1) == 0) {
            __threadfence();
            totals[1] = totals[1] + 1;
            __threadfence();
            atomicExch(lock + 1, 0);
            done = true;
        }

    asm volatile("{ .reg .pred %busy; .reg .b32 old;\n"
                 "AGAIN: atom.acquire.gpu.global.cas.b32 old, [%0], 0, 1;\n"
                 "  setp.ne.u32 %busy, old, 0;\n"
                 "  @%busy bra AGAIN; }" :: "l"(lock + 2) : "memory");
    totals[2] = totals[2] + 1;
    asm volatile("st.release.gpu.global.b32 [%0], 0;" :: "l"(lock + 2) : "memory");

    unsigned ticket = atomicAdd(lock + 3, 1);
    while (__nv_atomic_load_n(lock + 4, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE) != ticket) {
    }
    totals[3] = totals[3] + 1;
    __nv_atomic_add(lock + 4, 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
}

// The first warp answers each of the last one's flags, so neither can run to its end first.
__global__ void flags(int *flag, int *out)
{
    __shared__ volatile int answered, posted;
    flag += 4 * blockIdx.x;
    if (threadIdx.x == 0)
        answered = posted = 0;
    __syncthreads();
    if (threadIdx.x < 32) {
        auto answer = [&](int n) { __syncwarp(), answered = n; };
        while (posted == 0) {
        }
        answer(1);
        while (atomicAdd(flag + 1, 0) == 0)
            __nanosleep(100);
        answer(2);
        for (int seen = 0; seen == 0;)
            asm volatile("ld.global.acquire.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(flag + 2));
        answer(3);
        while (!__all_sync(~0u, __ldcv(flag + 3))) {
        }
        out[blockIdx.x * blockDim.x + threadIdx.x] = posted + flag[1] + flag[2] + flag[3];
    } else if (threadIdx.x == blockDim.x - 1) {
        posted = 1;
        for (int n = 1; n < 4; n++) {
            while (answered != n) {
            }
            __threadfence();
            atomicExch(flag + n, 1);
        }
    }
}
