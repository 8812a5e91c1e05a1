// OpenCL 1.2's atomic functions, and those of OpenCL 3.0.
//
// run: --kernel classic --grid 4 --block 40 --std CL1.2 -- zeros:4
// expect: out = 3120 -159 -160 8
//
// run: --kernel explicit_order --grid 4 --block 40 --std CL3.0 -- zeros:int32:2
// expect: out = 480 159
//
// run: --kernel explicit_order --grid 4 --block 40 --std CL1.2 -- zeros:int32:2
// error: no kernel is named

__kernel void classic(__global int *out)
{
    __local int count;
    if (get_local_id(0) == 0)
        count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[0], atomic_inc(&count));
    atomic_min(&out[1], -(int)get_global_id(0));
    atomic_dec(&out[2]);
    atomic_cmpxchg(&out[3], 0, 8);
}

#if __OPENCL_C_VERSION__ >= 300
__kernel void explicit_order(__global atomic_int *out)
{
    atomic_fetch_add_explicit(&out[0], 3, memory_order_relaxed, memory_scope_device);
    atomic_fetch_max(&out[1], (int)get_global_id(0));
}
#endif
