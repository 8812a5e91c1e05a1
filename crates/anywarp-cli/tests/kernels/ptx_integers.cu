// Inline PTX for bit fields, permutations, products and carries means the same on every target.
//
// run: --kernel fields --grid 1 --block 1 -- 0x89abcdef zeros:16
// expect: out = 205 4294967245 8 4294967288 0 0 2309734655 4021013999 31 30 1 4294967295 3840 0
//     4294967279 3567
//
// run: --kernel permutations --grid 1 --block 1 -- 0x33221100 0xf7665544 zeros:10
// expect: out = 1122867 4283760640 1144201745 1717986918 857870609 1715741185 3292808260 4150678852
//     8930508 1144201745
//
// run: --kernel products --grid 1 --block 1 -- -3 1000000007 zeros:8
// expect: out = 1000000006 4294967295 1294967275 4294967295 1294967278 2147483647 1000000013
//     4294967262
//
// run: --kernel carries --grid 1 --block 2 -- 0xffffffff zeros:12
// expect: out = 4294967295 4294967295 4294967295 4294967295 0 0 0 0 1 0 4294967295 0

#define ONE(text, ...) asm(text ";" : "=r"(*out++) : __VA_ARGS__)

__global__ void fields(unsigned x, unsigned *out)
{
    ONE("bfe.u32 %0, %1, 8, 8", "r"(x));
    ONE("bfe.s32 %0, %1, %2, %3", "r"(x), "r"(8 + 256), "n"(8));
    ONE("bfe.u32 %0, %1, 28, 16", "r"(x));
    ONE("bfe.s32 %0, %1, 28, 16", "r"(x));
    ONE("bfe.s32 %0, %1, 4, 0", "r"(x));
    ONE("bfe.u32 %0, %1, 40, 4", "r"(x));
    ONE("bfi.b32 %0, 0xf, %1, 4, 9", "r"(x));
    ONE("bfi.b32 %0, %1, %1, 24, 16", "r"(x));
    ONE("bfind.u32 %0, %1", "r"(x));
    ONE("bfind.s32 %0, %1", "r"(x));
    ONE("bfind.shiftamt.s32 %0, %1", "r"(x));
    ONE("bfind.u64 %0, %1", "l"(0ull));
    ONE("bmsk.clamp.b32 %0, 8, %1", "r"(x & 4));
    ONE("shl.b32 %0, %1, 33", "r"(x));
    ONE("szext.wrap.s32 %0, %1, 40", "r"(x));
    ONE("szext.clamp.u32 %0, %1, 12", "r"(x));
}

__global__ void permutations(unsigned a, unsigned b, unsigned *out)
{
    ONE("prmt.b32 %0, %1, %2, 0x0123", "r"(a), "r"(b));
    ONE("prmt.b32 %0, %1, %2, 0xf580", "r"(a), "r"(b));
    ONE("prmt.b32.f4e %0, %1, %2, 1", "r"(a), "r"(b));
    ONE("prmt.b32.rc8 %0, %2, %1, 2", "r"(a), "r"(b));
    ONE("prmt.b32.ecl %0, %1, %2, 1", "r"(a), "r"(b));
    ONE("shf.l.wrap.b32 %0, %2, %1, 33", "r"(a), "r"(b));
    ONE("lop3.b32 %0, %1, %2, %3, 0x96", "r"(a), "r"(b), "r"(0));
    ONE("shf.r.clamp.b32 %0, %1, %2, 99", "r"(a), "r"(b));
    ONE("brev.b32 %0, %1", "r"(a));
    ONE("shf.r.wrap.b32 %0, %1, %2, 8", "r"(a), "r"(b));
}

__global__ void products(int a, int b, unsigned *out)
{
    ONE("mul.hi.u32 %0, %1, %2", "r"(a), "r"(b));
    ONE("mul.hi.s32 %0, %1, %2", "r"(a), "r"(b));
    asm("{ .reg .s64 t; mul.wide.s32 t, %2, %3; mov.b64 {%0, %1}, t; }"
        : "=r"(out[0]), "=r"(out[1]) : "r"(a), "r"(b));
    out += 2;
    ONE("mad.lo.s32 %0, %1, %2, 3", "r"(a), "r"(b));
    ONE("add.sat.s32 %0, %1, 2000000000", "r"(b));
    ONE("sad.s32 %0, %1, %2, 3", "r"(a), "r"(b));
    ONE("dp4a.s32.u32 %0, %1, 0x0102030a, 2", "r"(a));
}

// The flag passes from one function to the next.
__device__ unsigned add_first(unsigned a, unsigned b)
{
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

__device__ unsigned add_next(unsigned a, unsigned b)
{
    asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
}

__global__ void carries(unsigned ones, unsigned *out)
{
    out += 6 * threadIdx.x;
    unsigned low = add_first(ones, threadIdx.x), middle = add_next(ones, 0);
    unsigned high = add_next(threadIdx.x ? 0 : ones, 0);
    out[0] = low, out[1] = middle, out[2] = high;
    asm("mad.lo.cc.u32 %0, %3, %4, %5;\n\tmadc.hi.cc.u32 %1, %3, %4, 0;\n\taddc.u32 %2, 0, 0;"
        : "=&r"(out[3]), "=&r"(out[4]), "=r"(out[5]) : "r"(ones * threadIdx.x), "r"(ones), "r"(ones));
}
