// OpenCL's printf takes vectors. The first two formats are the specification's own examples.
//
// run: --kernel vectors --grid 1 --block 1 -- 1
// prints: f4 = 1.00,2.00,3.00,4.00
// prints: uc = 0xfa,0xfb,0xfc,0xfd
// prints: -1,0,1 -1,7 4294967296,1 0.5,1 text 1.5

kernel void vectors(int one)
{
    printf("f4 = %2.2v4hlf\n", (float4)(one, 2, 3, 4));
    printf("uc = %#v4hhx\n", (uchar4)(0xfa, 0xfb, 0xfc, 0xfd));
    printf("%v3hld %v2hd %v2lu %v2lg %s %.1f\n", (int3)(-one, 0, one), (short2)(-1, 7),
           (ulong2)(1ul << 32, one), (double2)(0.5, one), "text", 1.5f);
}
