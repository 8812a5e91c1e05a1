// One step of Floyd and Warshall's algorithm: tries the way through node k.
__kernel void shortest_paths(int n, int k, __global int *distances)
{
    int to = get_global_id(0), from = get_global_id(1);
    int through = distances[from * n + k] + distances[k * n + to];
    if (through < distances[from * n + to])
        distances[from * n + to] = through;
}
