// A 3 x 3 convolution over all channels, with no padding. The third dimension is the output's channel.
__kernel void conv_layer(int side, int channels, __global const float *in,
                         __global const float *weights, __global float *out)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int results = side - 2;
    if (x >= results || y >= results)
        return;

    float sum = 0.0f;
    for (int c = 0; c < channels; c++)
        for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++)
                sum += in[(c * side + y + dy) * side + x + dx] *
                       weights[((z * channels + c) * 3 + dy) * 3 + dx];
    out[(z * results + y) * results + x] = fmax(sum, 0.0f);
}
