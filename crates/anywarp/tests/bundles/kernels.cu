// The source of kernels-N.awb, where N is the format's version. It uses each part of the format.
#warning "kept in the bundle"

struct Pair { char tag; float2 at; short steps[2]; };

__constant__ int weights[3] = {10, 20, 30};
__device__ int total;
__device__ int *counter = &total;

struct Announcer {
    __device__ Announcer() { *counter = 100; printf("start\n"); }
    __device__ ~Announcer() { printf("end at %d\n", total); }
};
__device__ Announcer announcer;

__global__ void __launch_bounds__(64) weigh(Pair pair, int scale, int *out)
{
    __shared__ int tile[64];
    int i = threadIdx.y * blockDim.x + threadIdx.x, count = blockDim.x * blockDim.y;
    tile[i] = i * scale + weights[i % 3];
    __syncthreads();
    out[i] = tile[count - 1 - i] + pair.tag + (int)pair.at.y + pair.steps[1];
    atomicAdd(counter, 1);
}

__global__ void insist(int size)
{
    void *memory = malloc(size);
    assert(memory);
    free(memory);
}
