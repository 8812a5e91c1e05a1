__kernel void rgb_to_grey(int n, __global const uchar *rgb, __global uchar *grey)
{
    int i = get_global_id(0);
    if (i < n)
        grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
