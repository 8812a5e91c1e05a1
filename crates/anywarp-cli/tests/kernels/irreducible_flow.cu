// A cycle with two entries and two exits, each taken by some lanes of a warp.
//
// run: --kernel cycle --grid 1 --block 40 -- zeros:40
// expect: out = 7 9 -22 -54 -74 89 13 21 -46 -78 -122 137 19 33 -70 -102 -170 185 25 45 -94 -126
//     -218 233 31 57 -118 -150 -266 281 37 69 -142 -174 -314 329 43 81 -166 -198
//
// run: --kernel duff --grid 1 --block 35 -- iota:35 zeros:35
// expect: out = 0 1 3 6 10 15 21 28 36 45 55 66 78 91 105 120 136 153 171 190 210 231 253 276 300
//     325 351 378 406 435 465 496 528 561 595

__global__ void cycle(int *out)
{
    int i = threadIdx.x, x = i, left = i % 6 + 1;
    if (i % 3 != 0)
        goto twice;
add:
    x += 7;
    if (--left <= 0)
        goto done;
twice:
    x *= 2;
    if (--left > 0)
        goto add;
    x = -x;
done:
    out[i] = x;
}

// Duff's device enters its loop at four places.
__global__ void duff(const int *in, int *out)
{
    int count = threadIdx.x + 1, rounds = (count + 3) / 4, sum = 0;
    switch (count % 4) {
    case 0: do { sum += *in++;
    case 3:      sum += *in++;
    case 2:      sum += *in++;
    case 1:      sum += *in++;
            } while (--rounds > 0);
    }
    out[threadIdx.x] = sum;
}
