// Casts a ray per pixel at spheres (x, y, z, radius), and shades the nearest hit.
__kernel void spheres(int side, int count, __global const float4 *balls, __global float *image)
{
    int x = get_global_id(0), y = get_global_id(1);
    float3 ray = normalize((float3)(x - side / 2, y - side / 2, side));
    float nearest = INFINITY;
    int hit = -1;
    for (int i = 0; i < count; i++) {
        float4 ball = balls[i];
        float along = dot(ray, ball.xyz);
        float inside = along * along - dot(ball.xyz, ball.xyz) + ball.w * ball.w;
        if (inside > 0.0f && along - sqrt(inside) < nearest) {
            nearest = along - sqrt(inside);
            hit = i;
        }
    }
    image[y * side + x] = hit < 0 ? 0.0f : -dot(ray, normalize(ray * nearest - balls[hit].xyz));
}
