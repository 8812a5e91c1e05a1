@compute(CompileFor.deviceOnly) module kernels;

import ldc.dcompute;

pragma(LDC_intrinsic, "llvm.nvvm.read.ptx.sreg.tid.x") uint thread();
pragma(LDC_intrinsic, "llvm.nvvm.read.ptx.sreg.ctaid.x") uint block();
pragma(LDC_intrinsic, "llvm.nvvm.barrier0") void barrier();
pragma(LDC_intrinsic, "llvm.sqrt.f#") T sqrt(T)(T x);

@kernel() void roots(int n, float a, GlobalPointer!float x, GlobalPointer!float y)
{
    const i = 64 * block() + thread();
    if (i < n)
        y[i] += a * sqrt(x[i]);
}

@kernel() void reverse(GlobalPointer!int data, GlobalPointer!int total)
{
    const start = 64 * block(), t = thread();
    const mirrored = data[start + 63 - t];
    barrier();
    data[start + t] = mirrored;
    if (start + t == 0)
        total[0] = 64;
}
