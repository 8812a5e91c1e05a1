// CUDA's atomics are relaxed, and reach only as far as their names say.
//
// compile: --target sm_90 --kernel on_the_device
// has: atom.global.add.u32
// has: atom.relaxed.gpu.global.cas.b32
// has: atom.relaxed.cta.global.cas.b32
// lacks: .sys
// lacks: fence
//
// compile: --target sm_75 --kernel on_the_system
// has: atom.relaxed.sys.global.max.u32
// has: atom.relaxed.sys.global.add.f32
// lacks: fence
//
// compile: --target sm_90 --kernel fences
// has: fence.sc.cta
// has: fence.sc.gpu
// lacks: .sys
//
// compile: --target sm_80 --kernel ordered
// has: atom.acquire.sys.global.exch.b32
// has: atom.release.sys.global.add.u64
// has: fence.sc.sys;
// has: atom.acq_rel.sys.global.or.b32
//
// compile: --target sm_90 --kernel allocates
// has: fence.acq_rel.gpu
// lacks: fence.acq_rel.sys
// lacks: trap

__global__ void on_the_device(int *words)
{
    words[3] = atomicAdd(words, 1) + atomicCAS(words + 1, 0, 1) + atomicCAS_block(words + 2, 0, 1);
}

__global__ void on_the_system(unsigned *word, float *sum)
{
    atomicAdd_system(sum, atomicMax_system(word, threadIdx.x));
}

__global__ void fences(volatile int *flag)
{
    *flag = 1;
    __threadfence_block();
    *flag = 2;
    __threadfence();
}

__global__ void ordered(int *lock, long *count)
{
    __atomic_fetch_sub(count, __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
    lock[1] = __atomic_fetch_or(lock, 2, __ATOMIC_SEQ_CST);
}

__global__ void allocates(void **out)
{
    free(*out);
    *out = malloc(16);
}
