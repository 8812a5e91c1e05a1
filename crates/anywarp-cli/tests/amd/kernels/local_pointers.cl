// A `local` pointer has 64 bits and a null of zeros, though the hardware's has neither.
//
// run: --kernel in_memory --grid 1 --block 1 --  local:8 1 zeros:6
// expect: out = 24 0 1 7 5 0

typedef struct {
    char tag;
    local int *pointer;
    int after;
} Holder;

kernel void in_memory(local int *first, int one, global long *out)
{
    volatile Holder holders[2] = {{1, 0, 4}, {2, first, 5}};
    first[1] = 7;
    out[0] = (char *)&holders[one] - (char *)holders;
    out[1] = *(volatile long *)&holders[one - 1].pointer;
    out[2] = holders[one - 1].pointer == 0;
    out[3] = *(local int *)((size_t)holders[one].pointer + 4 * one);
    out[4] = ((volatile int *)holders)[10];
    out[5] = holders[one].pointer == 0;
}
