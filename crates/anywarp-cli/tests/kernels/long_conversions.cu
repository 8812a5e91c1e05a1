// Between floats and 64-bit integers, in warps whose values all fit 32 bits and in warps where one does not.
//
// run: --kernel to_float --grid 1 --block 4 -- [-2147483648,-1,16777217,2147483647] zeros:4 zeros:4
// expect: from_signed = -2147483648 -1 16777216 2147483648
// expect: from_unsigned = 2147483648 1 16777216 2147483648
//
// run: --kernel to_float --grid 1 --block 4 -- [3,2147483648,-2147483649,4294967296] zeros:4 zeros:4
// expect: from_signed = 3 2147483648 -2147483648 4294967296
// expect: from_unsigned = 3 2147483648 2147483648 4294967296
//
// run: --kernel to_integer --grid 1 --block 4 -- [-2.75,nan,2147483520,-2147483520] zeros:4 zeros:4
// expect: to_signed = -2 0 2147483520 -2147483520
// expect: to_unsigned = 0 0 2147483520 0
//
// run: --kernel to_integer --grid 1 --block 4 -- [1.5,2147483648,-4294967296,inf] zeros:4 zeros:4
// expect: to_signed = 1 2147483648 -4294967296 9223372036854775807
// expect: to_unsigned = 1 2147483648 0 18446744073709551615

__global__ void to_float(const long long *in, long long *from_signed, long long *from_unsigned)
{
    long long value = in[threadIdx.x];
    from_signed[threadIdx.x] = (float)value;
    from_unsigned[threadIdx.x] = (float)(unsigned long long)(value < 0 ? -value : value);
}

__global__ void to_integer(const float *in, long long *to_signed, unsigned long long *to_unsigned)
{
    to_signed[threadIdx.x] = in[threadIdx.x];
    to_unsigned[threadIdx.x] = in[threadIdx.x];
}
