// A counting barrier takes a word of the 32 KiB.

template <int bytes> __device__ int mirrored(int value)
{
    __shared__ char cells[bytes];
    cells[threadIdx.x] = value;
    __syncthreads();
    return cells[value];
}

__global__ void fits(int *out) { *out = mirrored<32768>(*out); }

__global__ void one_byte_more(int *out) // error: needs 32784 bytes of shared memory
{
    *out = mirrored<32769>(*out);
}

__global__ void counts(int *out) // error: limit for threadgroup memory is 32768
{
    *out = __syncthreads_count(mirrored<32768>(*out));
}
