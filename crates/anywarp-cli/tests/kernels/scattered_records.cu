// Neighbouring fields at scattered addresses, which a lane moves at once. Each kernel compares them with
// volatile accesses, and counts the threads that agree. A block of 44 has a full warp and a partial one.
//
// run: --kernel loads --grid 2 --block 44 -- zeros:4096 7 zeros:1
// expect: agreed = 88
//
// run: --kernel stores --grid 1 --block 44 -- zeros:4096 7 zeros:1
// expect: agreed = 44
//
// run: --kernel wrapped_rows --grid 2 --block 64 -- zeros:4096 40 zeros:1
// expect: agreed = 128

template <class T> __device__ T *filled(unsigned *memory)
{
    T *values = reinterpret_cast<T *>(memory) + 1024 * blockIdx.x;
    __syncthreads();
    for (int i = threadIdx.x; i < 1024; i += blockDim.x)
        values[i] = T(i * 37 % 101);
    __syncthreads();
    return values;
}

template <class T, int... Field> __device__ bool reads(const T *record)
{
    T together = 0, apart = 0;
    ((together = together * 2 + record[Field]), ...);
    ((apart = apart * 2 + static_cast<const volatile T *>(record)[Field]), ...);
    return together == apart;
}

template <class T> __device__ bool reads_all(unsigned *memory, int stride)
{
    const T *record = filled<T>(memory) + threadIdx.x * stride * stride % 251;
    bool agrees = reads<T, 0, 1>(record) & reads<T, 3, 1, 0, 2>(record + 10);
    if (threadIdx.x % 3)
        agrees &= reads<T, 0, 3, 4, 6, 7>(record + 20) & reads<T, 2, 1, 0>(record + 30);
    return agrees;
}

__global__ void loads(unsigned *memory, int stride, int *agreed)
{
    // Each type has its own turn at the block's part of the memory.
    __shared__ double space[1024];
    unsigned *own = reinterpret_cast<unsigned *>(space);
    bool agrees = reads_all<unsigned>(memory, stride);
    if (blockIdx.x == 0) {
        agrees &= reads_all<unsigned char>(own, stride) & reads_all<unsigned short>(own, stride);
        agrees &= reads_all<float>(own, stride) & reads_all<unsigned long long>(own, stride);
    }
    atomicAdd(agreed, agrees);
}

template <class T, int Count> __device__ bool writes(unsigned *memory, int stride)
{
    T *record = filled<T>(memory) + threadIdx.x * stride % 47 * 20;
    T next = record[Count];
    if (threadIdx.x != 5) {
#pragma unroll
        for (int field = 0; field < Count; field++)
            record[field] = T(threadIdx.x + 3 * field);
    }
    __syncthreads();
    const volatile T *seen = record;
    bool agrees = seen[Count] == next;
    for (int field = 0; field < Count; field++) {
        int before = (record - reinterpret_cast<T *>(memory) + field) * 37 % 101;
        agrees &= seen[field] == T(threadIdx.x == 5 ? before : threadIdx.x + 3 * field);
    }
    return agrees;
}

__global__ void stores(unsigned *memory, int stride, int *agreed)
{
    bool agrees = writes<unsigned char, 4>(memory, stride) & writes<unsigned char, 16>(memory, stride);
    agrees &= writes<unsigned short, 9>(memory, stride) & writes<float, 3>(memory, stride);
    agrees &= writes<unsigned, 4>(memory, stride) & writes<unsigned long long, 2>(memory, stride);
    atomicAdd(agreed, agrees);
}

// The records are consecutive in some warps, and in others go back to the start.
__global__ void wrapped_rows(unsigned *memory, int width, int *agreed)
{
    unsigned *values = filled<unsigned>(memory);
    int x = threadIdx.x % width;
    bool agrees = reads<unsigned, 0, 1>(values + 2 * x) & reads<unsigned, 0>(values + 100 + 3 * x);
    unsigned *pair = values + 512 + 2 * (x + threadIdx.x / width * 50);
    pair[0] = x;
    pair[1] = threadIdx.x;
    __syncthreads();
    const volatile unsigned *seen = pair;
    atomicAdd(agreed, agrees && seen[0] == x && seen[1] == threadIdx.x);
}
