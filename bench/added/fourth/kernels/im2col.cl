// Writes each 3 x 3 patch of each plane as a row; pixels outside the plane count as zero.
__kernel void im2col(int planes, int side, __global const float *in, __global float *out)
{
    int i = get_global_id(0);
    if (i >= planes * side * side * 9)
        return;

    int tap = i % 9, pixel = i / 9;
    int x = pixel % side + tap % 3 - 1, y = pixel / side % side + tap / 3 - 1;
    int plane = pixel / (side * side);
    out[i] = x >= 0 && x < side && y >= 0 && y < side ? in[(plane * side + y) * side + x] : 0.0f;
}
