#define MIX(a, b, c, bits) x[a] += x[b], x[c] = rotate(x[c] ^ x[a], bits##u)
#define QUARTER(a, b, c, d) MIX(a, b, d, 16), MIX(c, d, b, 12), MIX(a, b, d, 8), MIX(c, d, b, 7)

// One block of ChaCha20's key stream per work-item.
__kernel void chacha(__global const uint *state, __global uint *stream)
{
    uint id = get_global_id(0), x[16];
    for (int i = 0; i < 16; i++)
        x[i] = state[i];
    x[12] += id;
    for (int round = 0; round < 10; round++) {
        QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
        QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
    }
    x[12] += id;
    for (int i = 0; i < 16; i++)
        stream[16 * id + i] = x[i] + state[i];
}
