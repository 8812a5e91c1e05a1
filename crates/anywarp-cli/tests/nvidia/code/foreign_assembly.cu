// Another processor's assembly is refused at its line.
//
// compile: --target sm_90 --kernel for_amd
// error: foreign_assembly.cu:14:
// error: `s_waitcnt lgkmcnt(0)` is not a statement of PTX
// error: called from `for_amd`
//
// compile: --target sm_90 --kernel for_x86
// error: foreign_assembly.cu:17:
//
// compile: --target sm_90 --kernel for_nvidia
// has: mov.u32 %r1, %smid;

__device__ void wait() { asm volatile("s_waitcnt lgkmcnt(0)"); }
__global__ void for_amd() { wait(); }

__global__ void for_x86(int *out) { asm("mov $1, %0" : "=r"(*out)); }

__global__ void for_nvidia(int *out)
{
    asm volatile("" ::: "memory");
    asm volatile("{\n\t.reg .pred p;\n again:\n\tsetp.eq.s32 p, 0, 1;\n\t@p bra again;\n}");
    asm("mov.u32 %0, %%smid;" : "=r"(*out));
}
