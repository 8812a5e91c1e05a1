// One level of a breadth-first search: marks the unseen neighbours of the nodes at `level`.
__kernel void frontier(int nodes, int level, __global const int *starts, __global const int *edges,
                       __global const int *levels, __global uchar *reached)
{
    int node = get_global_id(0);
    if (node >= nodes || levels[node] != level)
        return;

    for (int e = starts[node]; e < starts[node + 1]; e++)
        if (levels[edges[e]] < 0)
            reached[edges[e]] = 1;
}
