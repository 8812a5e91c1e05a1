// Adds a bias to each row, and applies the tanh form of GELU.
__kernel void gelu(int n, int cols, __global const float *in, __global const float *bias,
                   __global float *out)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        float x = in[i] + bias[i % cols];
        out[i] = 0.5f * x * (1.0f + tanh(0.7978845608f * (x + 0.044715f * x * x * x)));
    }
}
