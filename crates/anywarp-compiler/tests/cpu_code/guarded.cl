// A 32-bit index is a plain vector access for full warps, and a masked one at the edge.
//
// compile: x86-64-v4 256,1,1
// has: load <32 x float>
// has: store <32 x float>
// has: @llvm.masked.store.v32f32
// lacks: insertelement <4 x float>
//
// compile: x86-64-v3 256,1,1
// has: store <32 x float>
// lacks: phi <32 x i1>

kernel void guarded(int n, global const float *in, global float *out)
{
    int i = get_global_id(0);
    if (i > 0 && i < n)
        out[i] = in[i - 1];
}
