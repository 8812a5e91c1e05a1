// Inline PTX for special registers, warps, memory and branches means the same on every target.
//
// run: --kernel registers --grid 1 --block 2,17 -- zeros:102
// expect: out = 0..31 0 1 0..31 0 1 0*16 1*16 2*2
//
// run: --kernel scan --grid 1 --block 32 -- zeros:32
// expect: out = 1..32
//
// run: --kernel moves --grid 1 --block 1 -- zeros:8
// expect: out = 1 2 3 4 4 3 -2 9
//
// run: --kernel through_shared --grid 1 --block 4 -- zeros:4
// expect: out = 30 20 10 0
//
// run: --kernel sums --grid 1 --block 5 -- zeros:5
// expect: out = 0 1 3 6 10
//
// run: --kernel tensor --grid 1 --block 32 -- zeros:1
// skip: nvidia: it has the instruction
// error: ptx_threads.cu:87
// error: a tensor-core operation (`movmatrix.sync.aligned.m8n8.trans.b16`)

__global__ void registers(unsigned *out)
{
    unsigned lane, before, row, thread = threadIdx.y * 2 + threadIdx.x;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("mov.u32 %0, %%lanemask_lt;" : "=r"(before));
    asm("mov.u32 %0, %%tid.y; // a comment\n shr.u32 %0, %0, 3;" : "=r"(row));
    out[thread] = lane, out[34 + thread] = __popc(before), out[68 + thread] = row;
}

__global__ void scan(int *out)
{
    int sum = 1;
    for (int distance = 1; distance < 32; distance *= 2)
        asm volatile("{ .reg .s32 other; .reg .pred p;"
                     "  shfl.sync.up.b32 other|p, %0, %1, 0, 0xffffffff;"
                     "  @p add.s32 %0, %0, other; }"
                     : "+r"(sum) : "r"(distance));
    out[threadIdx.x] = sum;
}

__global__ void moves(int *out)
{
    int a, b, narrow;
    asm volatile("st.global.cs.v4.u32 [%0], {1, 2, %1, 4};" ::"l"(out), "r"(3) : "memory");
    asm volatile("ld.global.cg.L2::128B.v2.u32 {%0, %1}, [%2+8];" : "=r"(a), "=r"(b) : "l"(out) : "memory");
    out[4] = b, out[5] = a, out[6] = 254, out[7] = 5;
    asm volatile("membar.gl;" ::: "memory");
    asm volatile("ld.volatile.s8 %0, [%1+-4];" : "=r"(narrow) : "l"(out + 7) : "memory");
    out[6] = narrow;
    asm volatile("red.relaxed.gpu.global.add.u32 [%0+28], %1;" ::"l"(out), "r"(b) : "memory");
}

__global__ void through_shared(int *out)
{
    __shared__ int tile[4];
    unsigned address;
    asm("{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }" : "=r"(address) : "l"(tile));
    tile[threadIdx.x] = 10 * threadIdx.x;
    asm volatile("bar.sync 0;" ::: "memory");
    asm volatile("ld.shared.u32 %0, [%1];"
                 : "=r"(out[threadIdx.x]) : "r"(address + 4 * (3 - threadIdx.x)) : "memory");
}

// The register is declared in one statement and used in the others.
__global__ void sums(unsigned *out)
{
    asm volatile("{ .reg .u32 left;");
    asm volatile("mov.u32 left, %0;" ::"r"(threadIdx.x));
    asm volatile("{ .reg .pred done;\n"
                 "  mov.u32 %0, 0;\n"
                 "AGAIN:\n"
                 "  setp.eq.u32 done, left, 0;\n"
                 "  @done bra END;\n"
                 "  add.u32 %0, %0, left;\n"
                 "  sub.u32 left, left, 1;\n"
                 "  bra.uni AGAIN;\n"
                 "END:\n"
                 "}"
                 : "=r"(out[threadIdx.x]));
    asm volatile("}");
}

__global__ void tensor(unsigned *out)
{
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(*out));
}
