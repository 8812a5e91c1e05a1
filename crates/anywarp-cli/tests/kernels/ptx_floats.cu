// Inline PTX for conversions, comparisons and approximate math means the same on every target.
//
// run: --kernel approximate --grid 1 --block 1 -- 0.25 zeros:7
// expect: out ~ 1e-5 = 1.18920712 -2 0.24740396 0.96891242 2 4 0.5
//
// run: --kernel to_integers --grid 1 --block 1 -- -2.5 300 zeros:9
// expect: out = -2 -2 -3 -2 0 127 255 44 2147483647
//
// run: --kernel directed --grid 1 --block 1 -- 16777217 1.0001 zeros:9
// expect: out = 1266679808 1266679809 3414163457 1333788671 15360 15361 48129 31743 3221240832
//
// run: --kernel choices --grid 1 --block 1 -- nan 3 zeros:6
// expect: out = 0.0 1.0 3.0 0.0 1.0 -3.0

__global__ void approximate(float x, float *out)
{
#define FLOAT(name) asm(name ".approx.ftz.f32 %0, %1;" : "=f"(*out++) : "f"(x))
    FLOAT("ex2"); FLOAT("lg2"); FLOAT("sin"); FLOAT("cos"); FLOAT("rsqrt"); FLOAT("rcp"); FLOAT("sqrt");
}

#define ONE(text, ...) asm("{" text "; }" : "=r"(*out++) : __VA_ARGS__)

__global__ void to_integers(float x, int n, int *out)
{
    ONE("cvt.rni.s32.f32 %0, %1", "f"(x));
    ONE("cvt.rzi.s32.f32 %0, %1", "f"(x));
    ONE("cvt.rmi.s32.f32 %0, %1", "f"(x));
    ONE("cvt.rpi.s32.f32 %0, %1", "f"(x));
    ONE("cvt.rni.u32.f32 %0, %1", "f"(x));
    ONE("cvt.sat.s8.s32 %0, %1", "r"(n));
    ONE("cvt.sat.u8.s32 %0, %1", "r"(n));
    ONE("cvt.s32.s8 %0, %1", "r"(n));
    ONE("cvt.sat.s32.u32 %0, %1", "r"(-n));
}

// 2^24 is 0x4b800000, 2^32 is 0x4f800000, and the half 1 is 0x3c00.
__global__ void directed(int n, float x, unsigned *out)
{
#define HALF(mode, x) ONE(".reg .b16 h; cvt." mode ".f16.f32 h, %1; cvt.u32.u16 %0, h", "f"(x))
    ONE("cvt.rz.f32.s32 %0, %1", "r"(n));
    ONE("cvt.rp.f32.s32 %0, %1", "r"(n));
    ONE("cvt.rm.f32.s32 %0, %1", "r"(-n));
    ONE("cvt.rz.f32.u32 %0, %1", "r"(n | ~0));
    HALF("rz", x); HALF("rp", x); HALF("rm", -x); HALF("rz", x * 1e6f);
    ONE(".reg .b16 a, b; cvt.rn.f16.f32 a, %1; mov.b16 b, 0xc000; mov.b32 %0, {a, b}", "f"(x));
}

__global__ void choices(float nan, float x, float *out)
{
#define CHOICE(text) asm("{" text "; }" : "=f"(*out++) : "f"(nan), "f"(x))
    CHOICE("set.lt.f32.f32 %0, %1, %2");
    CHOICE("set.ltu.f32.f32 %0, %1, %2");
    CHOICE("max.f32 %0, %1, %2");
    CHOICE("add.sat.f32 %0, %1, %2");
    CHOICE(".reg .pred p, q; setp.gt.f32 p|q, %1, %2; selp.f32 %0, 0f3F800000, 2.5, q");
    CHOICE("copysign.f32 %0, -1.0, %2");
}
