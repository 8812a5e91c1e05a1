// Loops that do nothing but read memory, or nothing but multiply and add, for limits.py.

#include <stddef.h>

#ifdef __AVX512F__
enum { LANES = 16 };
#else
enum { LANES = 8 };
#endif
typedef float Vector __attribute__((vector_size(4 * LANES), aligned(4)));

// Enough independent chains to hide the latency of each.
enum { CHAINS = 12, STREAMS = 4 };

float read_memory(const Vector *memory, size_t bytes, int passes)
{
    size_t length = bytes / sizeof(Vector) / STREAMS;
    Vector sums[STREAMS] = {0};
    for (int pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < length; i++)
            for (int stream = 0; stream < STREAMS; stream++)
                sums[stream] += memory[stream * length + i];
    for (int stream = 1; stream < STREAMS; stream++)
        sums[0] += sums[stream];
    float total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += sums[0][lane];
    return total;
}

// Returns how many multiply-adds it did, counting each lane.
double multiply_add(float factor, long steps, Vector *result)
{
    Vector chains[CHAINS];
    for (int chain = 0; chain < CHAINS; chain++)
        chains[chain] = *result + (float)chain;
    for (long step = 0; step < steps; step++)
        for (int chain = 0; chain < CHAINS; chain++)
            chains[chain] = chains[chain] * factor + factor;
    for (int chain = 0; chain < CHAINS; chain++)
        *result += chains[chain];
    return (double)steps * CHAINS * LANES;
}
