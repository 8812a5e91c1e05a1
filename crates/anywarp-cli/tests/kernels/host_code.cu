// A whole program gives up its kernels, though its host code and headers cannot be compiled.
//
// run: --kernel scale --grid 1 --block 4 -- {3,4} [1,2,3,4]
// expect: data = 4 7 10 2147483647
// warning: host_code.cu:25:1: warning: 'helper_timer.h' file not found
//
// run: --kernel 'fill<short, LANES / 16>' --grid 1 --block 4 -- zeros:4
// expect: out = 2*4
//
// run: --kernel uses_table --grid 1 --block 1 -- zeros:1
// expect: out = 12
//
// run: --kernel needs_host --grid 1 --block 1 -- [5]
// error: host_code.cu:74
// error: it needs what only the host has

#include <chrono>
#include <iostream>
#include <map>
#include <stdio.h>
#include <sys/time.h>
#include <vector>

#include <cublas_v2.h>
#include "helper_timer.h"

using namespace std;
using std::vector;

#define CHECK(call)                                                                                \
    do {                                                                                           \
        cudaError_t status = call;                                                                 \
        if (status != cudaSuccess)                                                                 \
            fprintf(stderr, "%s\n", cudaGetErrorString(status)), exit(1);                          \
    } while (0)

static std::map<std::string, int> counts;
cublasHandle_t handle;

struct Settings {
    int factor, count;
    Settings() = default;
    explicit Settings(const std::string &text) : factor{std::stoi(text)} {}
    void show() const { std::cout << factor << std::endl; }
    __device__ int apply(int x) const { return factor * x + 1; }
};

class Runner {
    std::vector<int> host;

public:
    void run(Settings settings);
};

__global__ void scale(Settings settings, int *data)
{
    data[threadIdx.x] = threadIdx.x + 1 < settings.count ? settings.apply(data[threadIdx.x]) : INT_MAX;
}

void Runner::run(Settings settings)
{
#define LANES 32
    int *data;
    CHECK(cudaMalloc(&data, 4 * host.size()));
#pragma unroll
    for (int i = 0; i < 2; i++)
        scale<<<1, LANES>>>(settings, data);
}

template <class T, int N> __global__ void fill(T *out) { out[threadIdx.x] = N; }

constexpr int tuned(int x)
{
    return x * helper::cores() / 2;
}
__global__ void needs_host(int *out) { *out = tuned(*out); }

#define BOTH(name, value)                                                                          \
    std::string name##_text = #value;                                                              \
    __device__ int name = value;
BOTH(table, 12)
__global__ void uses_table(int *out) { *out = table; }

static auto elapsed(StopWatch &watch) { return watch.read(); }

int main()
{
    StopWatch watch;
    Runner().run(Settings("3"));
    std::cout << elapsed(watch) << counts.size();
}
