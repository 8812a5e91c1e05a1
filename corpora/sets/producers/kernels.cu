// For plain clang, with no toolkit's headers, as CUDA or as HIP.
#define KERNEL __attribute__((global))

#ifdef __AMDGCN__
#define THREAD __builtin_amdgcn_workitem_id_x()
#define INDEX (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + THREAD)
#define BARRIER                                                                                    \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(),           \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
#define SQRT __ocml_sqrt_f32
#else
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define INDEX (__nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + THREAD)
#define BARRIER __syncthreads()
#define SQRT __nv_sqrtf
#endif

extern "C" __attribute__((device)) float SQRT(float);

KERNEL void roots(int n, float a, const float *x, float *y)
{
    if (int i = INDEX; i < n)
        y[i] += a * SQRT(x[i]);
}

KERNEL void reverse(int *data, int *total)
{
    __attribute__((shared)) int tile[64];
    tile[THREAD] = data[INDEX];
    BARRIER;
    data[INDEX] = tile[63 - THREAD];
    if (INDEX < 64)
        __atomic_fetch_add(total, 1, __ATOMIC_RELAXED);
}
