// The Coulomb potential of charges (x, y, z, q) at each point of a grid.
__kernel void potential(int count, __global const float4 *charges, __global float *out)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    float sum = 0.0f;
    for (int i = 0; i < count; i++)
        sum += charges[i].w / distance(charges[i].xyz, (float3)(x, y, z));
    out[(z * get_global_size(1) + y) * get_global_size(0) + x] = sum;
}
