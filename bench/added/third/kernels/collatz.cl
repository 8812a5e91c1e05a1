// How many steps each number takes to reach 1.
__kernel void collatz(int n, __global int *steps)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    int count = 0;
    for (ulong value = i + 1; value != 1; count++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    steps[i] = count;
}
