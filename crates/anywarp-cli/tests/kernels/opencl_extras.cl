// Global offsets, build options, address-space tests, bit fields, dot products and images.
//
// run: --kernel offsets --grid 2,1 --block 2,2 --global-offset 5000000000,7 -- zeros:8 zeros:2
// expect: ids = 5000000007..5000000010 5000000008..5000000011
// expect: offset = 5000000000 7
//
// run: --kernel options --grid 1 --block 1 --options '-cl-single-precision-constant -D N=3 -cl-mad-enable' -- zeros:2
// expect: out = 4 3
//
// run: --kernel spaces --grid 1 --block 1 -- zeros:3
// expect: out = 1 2 4
//
// run: --kernel integers --grid 1 --block 1 -- 240 zeros:5
// expect: out = -1 60 251658240 208 -19
//
// run: --kernel float_atomics --grid 2 --block 4 -- [0,0]
// expect: x = 12 3
//
// run: --kernel paint --grid 1 --block 1 -- null
// error: images are not supported

kernel void offsets(global ulong *ids, global ulong *offset)
{
    ids[get_global_linear_id()] = get_global_id(0) + get_global_id(1);
    offset[0] = get_global_offset(0), offset[1] = get_global_offset(1) + get_global_offset(2);
}

#ifdef N
kernel void options(global int *out) { out[0] = sizeof(1.0), out[1] = N; }
#endif

int kind(int *p) { return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p); }

kernel void spaces(global int *out)
{
    local int shared[2];
    int own[2], *places[] = {out, shared, own};
    for (int i = out[0]; i < 3; i++)
        out[i] = kind(places[i]);
}

kernel void integers(int x, global int *out)
{
    out[0] = bitfield_extract_signed(x, 4u, 4u);
    out[1] = bitfield_extract_unsigned(x, 2u, 8u);
    out[2] = bit_reverse(x);
    out[3] = bitfield_insert(x, 5, 4u, 3u);
    out[4] = dot((char4)(x, 1, 2, 3), (char4)(1, 2, -1, -1));
}

kernel void float_atomics(volatile global atomic_float *x)
{
    atomic_fetch_add(x, get_local_id(0));
    atomic_fetch_max_explicit(x + 1, get_local_id(0), memory_order_relaxed, memory_scope_device);
}

kernel void paint(write_only image3d_t volume) { write_imagef(volume, (int4)0, (float4)1); }
