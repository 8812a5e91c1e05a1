// Nested branches and a switch with fall-through, on which the lanes of a warp disagree. A lane
// that skips a load or a store must not make it.
//
// run: --kernel branches --grid 1 --block 45 -- zeros:45
// expect: out = 100 12 302 10 304 6 106 17 308 0 310 22 112 20 314 16 316 27 118 0 320 32 222 30
//     124 26 226 37 228 0 130 42 232 40 234 36 136 47 238 0 240 52 142 50 244
//
// run: --kernel guarded --grid 1 --block 8 -- 7 null iota:8 zeros:8
// expect: out = 0 1 0 3 0 5 0 7

__global__ void branches(int *out)
{
    int i = threadIdx.x, value = 0;
    if (i % 2 == 0) {
        if (i % 3 == 0)
            value = 100;
        else
            value = i > 20 ? 200 : 300;
    } else {
        switch (i % 5) {
        case 1: value = 10; [[fallthrough]];
        case 0: value += 1; break;
        case 2: value = 10; break;
        case 4: value = -i; break;
        default: value = 7;
        }
    }
    out[i] = value + i;
}

__global__ void guarded(int limit, int *absent, const int *in, int *out)
{
    int i = threadIdx.x;
    if (i > limit) {
        absent[i] = *absent;
        out[0] = -1;
    }
    const int *source = i % 2 ? in + i : nullptr;
    if (source)
        out[i] = *source;
}
