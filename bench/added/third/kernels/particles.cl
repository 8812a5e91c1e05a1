// One step under gravity and drag.
__kernel void particles(int n, float dt, __global const float4 *positions,
                        __global const float4 *velocities, __global float4 *moved)
{
    int i = get_global_id(0);
    if (i < n) {
        float4 velocity = velocities[i] * 0.99f + (float4)(0.0f, -9.8f, 0.0f, 0.0f) * dt;
        moved[i] = positions[i] + velocity * dt;
    }
}
