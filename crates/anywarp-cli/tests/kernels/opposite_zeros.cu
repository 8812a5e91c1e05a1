// The minimum of two zeros is the same whether or not they are known early. A NaN is ignored.
//
// run: --kernel agree --grid 1 --block 3 -- 0 nan zeros:4
// expect: same = 1 1 1 1

__global__ void agree(float zero, float nan, int *same)
{
    float known = blockDim.x - 3;
    same[0] = signbit(fminf(known, -known)) == signbit(fminf(zero, -zero));
    same[1] = signbit(fmaxf(-known, known)) == signbit(fmaxf(-zero, zero));
    same[2] = fminf(nan, zero + 2) == 2;
    same[3] = fmaxf(zero - 2, nan) == -2;
}
