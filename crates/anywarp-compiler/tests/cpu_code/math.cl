// Math is inlined and widened.
//
// compile: x86-64-v3 128,1,1
// has: @llvm.fma.v32f32
// lacks: @anywarp.math
// lacks: @llvm.fma.f32

kernel void wave(global float *x)
{
    size_t i = get_global_id(0);
    x[i] = exp(x[i]) * log(x[i]);
}
