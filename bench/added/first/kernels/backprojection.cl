// Tomography: sums each pixel's place in every projection, interpolated linearly.
__kernel void backprojection(int side, int angles, int bins, __global const float2 *directions,
                             __global const float *sinogram, __global float *image)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= side || y >= side)
        return;

    float sum = 0.0f;
    for (int a = 0; a < angles; a++) {
        float place = (x - side / 2) * directions[a].x + (y - side / 2) * directions[a].y + bins / 2;
        int bin = (int)floor(place);
        if (bin >= 0 && bin < bins - 1)
            sum += mix(sinogram[a * bins + bin], sinogram[a * bins + bin + 1], place - bin);
    }
    image[y * side + x] = sum;
}
