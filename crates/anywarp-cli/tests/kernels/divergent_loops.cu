// Loops that lanes leave at different times and by different exits. A value that is uniform inside
// a loop differs between the lanes after it.
//
// run: --kernel collatz --grid 1 --block 40 -- zeros:40
// expect: steps = 0 1 7 2 5 8 16 3 19 6 14 9 9 17 17 4 12 20 20 7 7 15 15 10 23 10 111 18*3 106 5
//     26 13 13 21*3 34 8
//
// run: --kernel nested --grid 1 --block 50 -- zeros:50
// expect: out = 0 3 3 -46 -110 -66 -132 0 3 46 49 -239 -322 -209 0 0 49 113 156 -454 -568 0 3 3
//     156 244 308 -457 0 3 46 49 308 457 545 0 0 49 113 156 545 736 0 3 3 156 244 308 885 0
//
// run: --kernel search --grid 1 --block 36 -- [0,3,10,31,32,99] zeros:36
// expect: found = 0 3*3 10*7 31*21 32 99*3

__global__ void collatz(int *steps)
{
    int count = 0;
    for (unsigned n = threadIdx.x + 1; n != 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    steps[threadIdx.x] = count;
}

__global__ void nested(int *out)
{
    int i = threadIdx.x, total = 0;
    for (int a = 0; a < i % 7; a++) {
        if ((a + i) % 3 == 0)
            continue;
        for (int b = 0; b < 10; b++) {
            if (a * b > i) {
                total = -total;
                goto done;
            }
            if (b > a + 2)
                break;
            total += a * 10 + b;
        }
    }
done:
    out[i] = total;
}

__global__ void search(const int *sorted, int *found)
{
    const int *at = sorted;
    while (*at < static_cast<int>(threadIdx.x))
        at++;
    found[threadIdx.x] = *at;
}
