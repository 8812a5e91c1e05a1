// Every kind of parameter and variable, in kernels that touch nothing when they run as one block.
// So a launch is safe whatever a damaged bundle says of them.
#define NEVER (gridDim.x == 12345)

struct Inner { char tag; short pair[2]; };
struct Outer { Inner inner[2]; double weight; float *data; int2 corner; };
struct Bits { int low : 3, high : 5; };
struct Counted { __device__ Counted(); };

__device__ int count = 3;
__device__ int *address = &count;
__device__ Outer outer;
__constant__ float weights[4] = {1, 2};
__device__ Counted::Counted() { if (NEVER) count++; }
__device__ Counted counted;

__global__ void scalars(bool, signed char, unsigned short, int, unsigned long, __int128, float, double) {}
__global__ void pointers(float *, const int *, void *, Outer *, _Float16 *, __bf16 *, double2 *) {}
__global__ void __launch_bounds__(64) values(Outer, float4, Bits) {}
__global__ void speaks(int n) { if (NEVER) { printf("%d", n); __trap(); } }
