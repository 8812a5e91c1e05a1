// Quotients and remainders of each width, checked by multiplying back. The dividends lie at and beside
// multiples of the divisor. Each run counts the threads whose results are all right.
//
// run: --kernel narrow --grid 1 --block 96 -- 1 44739242 zeros:1
// expect: right = 96
//
// run: --kernel narrow --grid 1 --block 96 -- 49 2739137 zeros:1
// expect: right = 96
//
// run: --kernel narrow --grid 1 --block 96 -- 2 67108863 zeros:1
// expect: right = 96
//
// run: --kernel narrow --grid 1 --block 96 -- 107 19 zeros:1
// expect: right = 96
//
// run: --kernel narrow --grid 1 --block 96 -- -3 1000 zeros:1
// expect: right = 96
//
// run: --kernel wide --grid 1 --block 96 -- 49 2739137 zeros:1
// expect: right = 96
//
// run: --kernel wide --grid 1 --block 96 -- 4294967297 3 zeros:1
// expect: right = 96
//
// run: --kernel wide --grid 1 --block 96 -- -3 1000 zeros:1
// expect: right = 96

template <class T> __device__ unsigned long long magnitude(T value)
{
    return value < 0 ? -static_cast<unsigned long long>(value) : value;
}

template <class T> __device__ bool is_right(T dividend, T divisor)
{
    // Hidden from the compiler, which would otherwise prove the check and divide nothing.
    volatile T quotient = dividend / divisor, remainder = dividend % divisor;
    T q = quotient, r = remainder;
    return magnitude(q) * magnitude(divisor) + magnitude(r) == magnitude(dividend) &&
           magnitude(r) < magnitude(divisor) && (r == 0 || (r < 0) == (dividend < 0)) &&
           (q == 0 || (q < 0) == ((dividend < 0) != (divisor < 0)));
}

template <class... T> __device__ bool are_right(long long dividend, long long divisor)
{
    return (... & (is_right<T>(dividend, divisor) & is_right<T>(dividend, T(1000003)) &
                   is_right<T>(dividend, divisor + 4 * (threadIdx.x % 2))));
}

__device__ long long own_dividend(long long divisor, long long step)
{
    long long above = threadIdx.x / 3 * step * divisor + threadIdx.x % 3;
    return above - (above != 0);
}

__global__ void narrow(long long divisor, long long step, int *right)
{
    long long dividend = own_dividend(divisor, step);
    atomicAdd(right, are_right<unsigned char, short, unsigned short, int, unsigned>(dividend, divisor));
}

__global__ void wide(long long divisor, long long step, int *right)
{
    atomicAdd(right, are_right<long long, unsigned long long>(own_dividend(divisor, step), divisor));
}
