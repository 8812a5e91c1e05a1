// A cycle is reported at one of its calls.

int odd(int n, __global int *log);

int even(int n, __global int *log)
{
    return n == 0 ? 1 : log[n] * odd(n - 1, log);
}

int odd(int n, __global int *log)
{
    return n == 0 ? 0 : log[n] - even(n - 1, log); // error: recursion is not supported on Metal
}

__kernel void parity(__global int *out) { *out = even(*out, out); }
