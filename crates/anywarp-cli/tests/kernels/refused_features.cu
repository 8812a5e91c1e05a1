// What is not supported is named at its line, and the file's other kernels run.
//
// run: --kernel 'fetch<false>' --grid 1 --block 1 -- 0 [7]
// expect: data = 8
//
// run: --kernel 'fetch<true>' --grid 1 --block 1 -- 0 [7]
// error: refused_features.cu:34
// error: a texture operation (`tex1Dfetch`) is not supported
//
// run: --kernel bound --grid 1 --block 1 -- zeros:1
// error: refused_features.cu:41
// error: textures and surfaces are not supported
//
// run: --kernel paint --grid 1 --block 1 -- 0
// error: a surface operation (`surf2Dwrite`) is not supported
//
// run: --kernel multiply --grid 1 --block 32 -- zeros:256
// error: refused_features.cu:49
// error: a tensor-core operation (`fill_fragment`) is not supported
//
// run: --kernel parent --grid 1 --block 1 -- zeros:1
// error: refused_features.cu:60
// error: dynamic parallelism
//
// run: --kernel child --grid 1 --block 1 -- zeros:1
// expect: out = 1

#include <mma.h>
using namespace nvcuda;

template <bool Cached> __global__ void fetch(cudaTextureObject_t texture, int *data)
{
    if (Cached)
        *data = tex1Dfetch<int>(texture, 0);
    ++*data;
}

texture<float, 2, cudaReadModeElementType> image;
__global__ void bound(float *out)
{
    *out = tex2D(image, 0.5f, 0.5f);
}

__global__ void paint(cudaSurfaceObject_t canvas) { surf2Dwrite(1.0f, canvas, 0, 0); }

__global__ void multiply(float *out)
{
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0.0f);
    for (int i = 0; i < sum.num_elements; i++)
        sum.x[i] += 1;
    wmma::store_matrix_sync(out, sum, 16, wmma::mem_row_major);
}

__global__ void child(int *out) { *out = 1; }
__global__ void parent(int *out)
{
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    child<<<1, 1, 0, stream>>>(out);
}
