// Threads allocate at once and get separate memory, a full heap gives null, and freeing twice is a
// fault.
//
// run: --kernel separate --grid 20 --block 50 -- zeros:1
// expect: intact = 1000
//
// run: --kernel sizes --grid 1 --block 1 --heap 100000 -- '[90000,90000,1000]'
// expect: bytes = 1 0 1
//
// run: --kernel sizes --grid 1 --block 1 -- '[90000,90000,100000000]'
// expect: bytes = 1 1 0
//
// run: --kernel twice --grid 1 --block 1 -- zeros:uint64:1
// error: not a live allocation

__global__ void separate(int *intact)
{
    int id = blockIdx.x * blockDim.x + threadIdx.x, count = 1 + id % 37;
    int *own = new int[count], *copy = (int *)malloc(count * sizeof(int));
    for (int i = 0; i < count; i++)
        own[i] = id;
    memcpy(copy, own, count * sizeof(int));
    memset(own, 0, count * sizeof(int));
    __syncthreads();
    bool good = (size_t)copy % 16 == 0;
    for (int i = 0; i < count; i++)
        good &= copy[i] == id && own[i] == 0;
    delete[] own;
    free(copy);
    atomicAdd(intact, good);
}

__device__ void *kept[3];

__global__ void sizes(int *bytes)
{
    for (int i = 0; i < 3; i++) {
        kept[i] = malloc(bytes[i]);
        bytes[i] = kept[i] != nullptr;
    }
}

__global__ void twice(void *volatile *p)
{
    *p = malloc(8);
    free(*p);
    free(*p);
}
