// AMD's built-ins and assembly work on AMD, and are harmless in a dead branch elsewhere.
//
// run: --kernel indices --grid 2 --block 3 -- zeros:6
// expect: out = 0..5
//
// run: --kernel arithmetic --grid 1 --block 4 -- 10 zeros:4
// expect: out = 14..17
//
// run: --kernel rows --grid 1 --block 32 -- zeros:32 zeros:32 zeros:32
// skip: cpu: it moves values between AMD's lanes
// expect: shifted = -1 0..14 -1 16..30
// expect: swapped = 16..31 0..15
// expect: first = 7*32
//
// run: --kernel wave --grid 1 --block 64 -- zeros:64
// skip: cpu: it has no waves
// expect: is_whole = 1*64

#define ON_AMD __anywarp_target_is(__ANYWARP_AMD, 0)

__global__ void indices(int *out)
{
    int i = __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() +
            __builtin_amdgcn_workitem_id_x();
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    out[i] = i;
}

template <int cycles> __device__ void pause() { __builtin_amdgcn_s_sleep(cycles); }

__global__ void arithmetic(int n, int *out)
{
    int sum = n + threadIdx.x;
    if (ON_AMD) {
        pause<2>();
        asm("v_add3_u32 %0, %1, %2, 0" : "=v"(sum) : "v"(threadIdx.x), "s"(n) : "vcc", "v7");
    }
    out[threadIdx.x] = sum + (ON_AMD ? __builtin_amdgcn_rcpf(0.25f) : 4);
}

__global__ void rows(int *shifted, int *swapped, int *first)
{
    constexpr int row_shift_right = 0x110, swap_rows = 0x401f;
    int i = threadIdx.x;
    shifted[i] = __builtin_amdgcn_update_dpp(-1, i, row_shift_right + 1, 15, 15, false);
    swapped[i] = __builtin_amdgcn_mov_dpp(__builtin_amdgcn_ds_swizzle(i, swap_rows), 0xe4, 15, 15, true);
    first[i] = __builtin_amdgcn_readfirstlane(i + 7);
}

__global__ void wave(int *is_whole)
{
    int lanes = __builtin_popcountl(__builtin_amdgcn_ballot_w64(true));
    is_whole[threadIdx.x] = lanes == __builtin_amdgcn_wavefrontsize();
}
