// One step of the wave equation. Each work-item marches through z; the border is left alone.
__kernel void wave_3d(int nx, int ny, int nz, __global const float *now, __global const float *before,
                      __global float *next)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= nx - 1 || y >= ny - 1)
        return;

    int at = y * nx + x, plane = nx * ny;
    float below = now[at], here = now[at + plane];
    for (int z = 1; z < nz - 1; z++) {
        at += plane;
        float above = now[at + plane];
        float around = now[at - 1] + now[at + 1] + now[at - nx] + now[at + nx] + below + above;
        next[at] = 2.0f * here - before[at] + 0.1f * (around - 6.0f * here);
        below = here;
        here = above;
    }
}
