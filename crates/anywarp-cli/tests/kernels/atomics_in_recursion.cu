// A loop whose atomics decide nothing does not wait, so a recursive function may hold it.
//
// skip: metal: it has no recursion
//
// run: --kernel count --grid 1 --block 2 -- 3 zeros:3
// expect: totals = 20 190 0

__device__ void tally(int depth, int rounds, int *totals)
{
    int round = 0;
    if (depth % 2 == 0)
        goto second;
first:
    atomicAdd(&totals[1], atomicAdd(&totals[0], 1));
    if (++round >= rounds)
        goto end;
second:
    if (++round < rounds && totals[2] == 0)
        goto first;
end:
    if (depth > 0) {
        tally(depth - 1, rounds, totals);
        __threadfence();
    }
}

__global__ void count(int depth, int *totals) { tally(depth, 5, totals); }
