// Arithmetic on float4 is done on whole records, though the results lie at two places.
//
// compile: x86-64-v3 128,1,1
// has: fadd <128 x float>
// has: store <128 x float>
// lacks: fadd <32 x float>

__kernel void add(__global const float4 *a, __global float4 *out)
{
    int i = get_global_id(0);
    float4 first = a[i], second = a[i + 1024];
    out[i] = first + second;
    out[i + 1024] = first - second;
}
