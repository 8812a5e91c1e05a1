// Functions and variables come from libraries in other languages, and their constructors and
// destructors take their places among the source's own.
//
// run: --kernel linked --grid 1 --block 4 --link {libraries}/counter.cu --link {libraries}/cube.cl
//     -- zeros:4
// prints: the library starts
// prints: the source starts at 100
// prints: the source ends
// prints: the library ends at 104
// expect: out = 0 1 8 27
//
// run: --kernel linked --grid 1 --block 4 --link {libraries}/counter.cu -- zeros:4
// prints: the library starts
// prints: the source starts at 100
// prints: the source ends
// prints: the library ends at 100
// error: linking.cu:31
// error: `cube`

extern "C" __device__ int cube(int);
extern __device__ int counter;

struct Announcer {
    __device__ Announcer() { printf("the source starts at %d\n", counter); }
    __device__ ~Announcer() { printf("the source ends\n"); }
};
__device__ Announcer announcer;

__global__ void linked(int *out)
{
    out[threadIdx.x] = cube(threadIdx.x);
    atomicAdd(&counter, 1);
}
